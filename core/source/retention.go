package source

import (
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
)

// Retention removes old events: first their data, and later the IDs that tell a repeat.
type Retention struct {
	Data, IDs time.Duration
	// emptied is the last event whose data is known to be gone.
	emptied int64
}

// Expire removes one small batch of each. It returns when there will be more, or the zero time.
func (r *Retention) Expire(tx *store.Tx, batch int) (next time.Time) {
	sweep := func(after int64, period time.Duration, drop *store.Statement) (last int64) {
		events := oldestEvents.All(tx, after, batch)
		for _, event := range events {
			if due := event.At.Add(period); due.After(tx.Now) {
				next = admission.Earlier(next, due)
				return after
			}
			drop.Exec(tx, event.Seq)
			after = event.Seq
		}
		if len(events) == batch {
			next = tx.Now
		}
		return after
	}
	sweep(0, max(r.IDs, r.Data), dropEvent)
	emptied := sweep(r.emptied, r.Data, dropData)
	tx.After(func() { r.emptied = emptied })
	return next
}
