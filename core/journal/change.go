// Package journal keeps receipts and events: immutable, each in a gapless hash chain, and free of content.
package journal

import (
	"context"
	"log/slog"
	"time"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Appended is woken by every new receipt or event.
const Appended store.Topic = "journal"

var insertEvent = store.SQL(`INSERT INTO events (seq, link, at, type, subject, detail, receipt) VALUES (?, ?, ?, ?, ?, ?, ?)`)

// Change is a write transaction that tells the journal what it did.
type Change struct {
	*store.Tx
	subject string
	events  []op.Event
	receipt int64
	grant   string
}

// Emit appends an event when the change commits.
func (c *Change) Emit(eventType, subject, detail string) {
	c.About(subject)
	c.events = append(c.events, op.Event{Type: eventType, Subject: subject, Detail: detail})
}

// About names the subject of the change's receipt. The last one named counts.
func (c *Change) About(subject string) { c.subject = subject }

// Subject is the last one named.
func (c *Change) Subject() string { return c.subject }

// Under names, in the change's receipt, the standing grant that stood in for a person.
func (c *Change) Under(grant string) { c.grant = grant }

// Write commits a change together with its events.
func Write(ctx context.Context, s *store.Store, fn func(*Change) error) error {
	return s.Write(ctx, Journalled(fn))
}

// Journalled returns a write that appends the events of its change.
func Journalled(fn func(*Change) error) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		c := &Change{Tx: tx}
		if err := fn(c); err != nil {
			return err
		}
		for _, event := range c.events {
			at := EventChain.extend(tx, chained{
				numbers: [2]int64{tx.Now.UnixMilli(), c.receipt}, texts: [8]string{event.Type, event.Subject, event.Detail},
			})
			insertEvent.Exec(tx, at.Seq, at.Link, tx.Now.UnixMilli(), event.Type, event.Subject, event.Detail, c.receipt)
		}
		if len(c.events) > 0 || c.receipt != 0 {
			tx.Wake(Appended)
		}
		return nil
	}
}

// Insist is Write for a fact that has already happened: it tries again for as long as the database fails.
func Insist(ctx context.Context, s *store.Store, fn func(*Change) error) error {
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := Write(ctx, s, fn)
		if !op.Is(err, op.StoreFailed) {
			return err
		}
		slog.Warn("a write failed and will be tried again", "error", err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}
