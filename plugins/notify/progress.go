package notify

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

const progressKey = "progress"

// progress is the durable state of the deliveries.
type progress struct {
	// Settled is the last event that was delivered or given up. The Node's own cursor moves only by whole batches.
	Settled       int64    `json:"settled"`
	Delivered     int      `json:"delivered"`
	GivenUp       int      `json:"given_up"`
	LastDelivered *attempt `json:"last_delivered,omitzero"`
	LastGivenUp   *attempt `json:"last_given_up,omitzero"`
	Retrying      *attempt `json:"retrying,omitzero"`
	// FailingSince is the first failure that might pass since the last delivery.
	FailingSince time.Time `json:"failing_since,omitzero"`
	NotBefore    time.Time `json:"not_before,omitzero"`
}

// attempt is the latest one for an event.
type attempt struct {
	Seq    int64     `json:"seq"`
	Type   string    `json:"type"`
	At     time.Time `json:"at"`
	Number int       `json:"number"`
	Why    string    `json:"why,omitzero"`
}

func (a *attempt) String() string {
	return strings.TrimSuffix(fmt.Sprintf("event %d (%s), attempt %d at %s: %s", a.Seq, a.Type, a.Number, stamp(a.At), a.Why), ": ")
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func loadProgress(ctx context.Context) (progress, error) {
	entry, err := extension.Call(ctx, op.StateGet, op.StateKey{Key: progressKey})
	if err != nil || entry.Value == "" {
		return progress{}, err
	}
	return wire.Unmarshal[progress]([]byte(entry.Value))
}

// save writes the status first: a crash in between repeats the attempt, which writes it again.
func (p *progress) save(ctx context.Context) error {
	encoded, err := wire.Marshal(p)
	for _, entry := range [][2]string{{op.StatusKey, p.status()}, {progressKey, string(encoded)}} {
		if err == nil {
			_, err = extension.Call(ctx, op.StatePut, op.StatePutInput{Key: entry[0], Value: entry[1]})
		}
	}
	return err
}

// status is what `maia extension show` prints.
func (p *progress) status() string {
	text := fmt.Sprintf("%d delivered, %d given up", p.Delivered, p.GivenUp)
	if p.LastDelivered != nil {
		text += "\nlast delivered: " + p.LastDelivered.String()
	}
	if p.LastGivenUp != nil {
		text += "\nlast given up: " + p.LastGivenUp.String()
	}
	if p.Retrying != nil {
		if text += "\nretrying: " + p.Retrying.String(); p.NotBefore.After(p.Retrying.At) {
			text += ", and asked to wait until " + stamp(p.NotBefore)
		}
	}
	return text
}
