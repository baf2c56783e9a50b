package fleet

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/sdk/op"
)

// Whether or not an item streams, and whatever ID its executor gives it, it ends as a row of its own.
func TestEveryItemKeepsItsRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := newTimeline()
		var keys, shown []string
		apply := func(r op.Record) {
			line.apply(r)
			for _, e := range line.take().Entries {
				if !slices.Contains(keys, e.Key) {
					keys, shown = append(keys, e.Key), append(shown, "")
				}
				shown[slices.Index(keys, e.Key)] = e.Item.Text
			}
		}
		said := rapid.SliceOf(rapid.StringMatching("[a-z]{2,5}")).Draw(t, "texts")
		for i, text := range said {
			item := op.Item{ID: rapid.SampledFrom([]string{"", "1", "2", "call_0"}).Draw(t, "id"), Kind: op.MessageItem}
			if rapid.Bool().Draw(t, "begins") {
				apply(op.Record{Turn: "turn", Began: &item})
			}
			if rapid.Bool().Draw(t, "streams") {
				apply(op.Record{Turn: "turn", Delta: &op.Delta{Item: item.ID, Kind: item.Kind, Text: text[:1]}})
			}
			item.Text = text
			apply(op.Record{Turn: "turn", Cursor: int64(i + 1), Item: &item})
		}
		if !slices.Equal(shown, said) {
			t.Fatalf("the rows are %q, and the items were %q", shown, said)
		}
	})
}

func TestEveryTextOfAnItemIsBounded(t *testing.T) {
	long := strings.Repeat("é", itemBytes)
	for _, item := range []op.Item{{Text: long}, {Command: long}, {Arguments: long}} {
		for _, record := range []op.Record{{Began: &item}, {Item: &item}} {
			line := newTimeline()
			line.apply(record)
			got := line.take().Entries[0].Item
			if size := len(got.Text + got.Command + got.Arguments); size == 0 || size > itemBytes || !got.Truncated {
				t.Errorf("it keeps %d bytes; truncated: %t", size, got.Truncated)
			}
		}
	}
}
