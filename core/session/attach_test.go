package session

import (
	"slices"
	"strconv"
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

func TestAStalledViewerSlowsNothingAndMissesNoStoredRecord(t *testing.T) {
	f := newFixture(t, 1)
	id := f.create("Go")
	f.dispatch()

	var texts []string
	resyncs := 0
	stalled, unstall, done := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		done <- f.attach(t.Context(), operator, op.SessionAttachInput{Session: id}, func(record op.Record) error {
			switch {
			case record.CaughtUp:
				close(stalled)
				<-unstall
			case record.Resync:
				resyncs++
			case record.Item != nil:
				texts = append(texts, record.Item.Text)
			}
			return nil
		})
	}()

	<-stalled
	want := []string{"Go"}
	for i := range 2 * op.MaxViewerRecords {
		want = append(want, strconv.Itoa(i))
		f.Show(id, op.Report{Delta: &op.Delta{Text: "x"}})
		f.report(id, message(strconv.Itoa(i)))
	}
	f.report(id, completed())
	close(unstall)
	f.check(<-done)
	if !slices.Equal(texts, want) || resyncs != 1 {
		t.Errorf("got %d of %d items, and %d resyncs", len(texts), len(want), resyncs)
	}
}
