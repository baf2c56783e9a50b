// Package retention keeps a home from growing without bound, and seals the journal as it goes.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/mailbox"
	"github.com/maiaos/maia/core/routine"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/checkpoint"
)

const (
	// sealAfter bounds the tail that the next start has to check.
	sealAfter = 50_000
	// eventBytes is about what one event takes in the file, with its index.
	eventBytes = 200
	// Each batch is one short transaction, so commands pass between them.
	recordBatch, turnBatch = 500, 10
	// countEvery is how often a busy journal's tail is measured.
	countEvery = time.Second
)

// Policy is how long each thing is kept.
type Policy struct {
	Receipts, Events time.Duration
	EventBytes       int64
	Turns            session.Retention
	Sources          source.Retention
	// SealEvery is how long a record may stay unsealed.
	SealEvery time.Duration
}

// Chore is more upkeep. It returns when it is next due, or the zero time.
type Chore func(context.Context) (next time.Time, err error)

// Janitor does the upkeep of one Node.
type Janitor struct {
	Store  *store.Store
	Keeper *checkpoint.Keeper
	Policy Policy
	// Chores follow each sweep of the records. They run beside the next ones, since git can take minutes.
	Chores []Chore
}

// Run sweeps at the start, an hour after new records, and when something falls due. An idle Node has nothing due for days.
func (j *Janitor) Run(ctx context.Context) {
	appended, unwatch := j.Store.Watch(journal.Appended)
	defer unwatch()
	swept := make(chan struct{}, 1)
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() { j.followSweeps(ctx, swept) })
	for ctx.Err() == nil {
		due := j.round(ctx, j.pruneJournal, j.expireTurns, j.expireEvents, j.expireSwarms)
		if len(swept) == 0 {
			swept <- struct{}{}
		}
		j.sleep(ctx, due, appended)
	}
}

func (j *Janitor) followSweeps(ctx context.Context, swept <-chan struct{}) {
	for due := (time.Time{}); ; due = j.round(ctx, j.Chores...) {
		select {
		case <-swept:
		case <-alarm(due):
		case <-ctx.Done():
			return
		}
	}
}

// alarm never rings for the zero time.
func alarm(at time.Time) <-chan time.Time {
	if at.IsZero() {
		return nil
	}
	return time.After(time.Until(at))
}

func (j *Janitor) sleep(ctx context.Context, due time.Time, appended <-chan struct{}) {
	fallsDue, listening := alarm(due), appended
	var seal, count <-chan time.Time
	for {
		select {
		case <-listening:
			listening, count = nil, time.After(countEvery)
			if seal == nil {
				seal = time.After(j.Policy.SealEvery)
			}
		case <-count:
			if unsealed, err := j.Keeper.Unsealed(ctx); err != nil || unsealed > sealAfter {
				return
			}
			listening = appended
		case <-seal:
			return
		case <-fallsDue:
			return
		case <-ctx.Done():
			return
		}
	}
}

// round does each chore once. It returns when the next round is due, if nothing else happens.
func (j *Janitor) round(ctx context.Context, chores ...Chore) (next time.Time) {
	var err error
	for _, chore := range chores {
		due, failure := chore(ctx)
		err, next = errors.Join(err, failure), admission.Earlier(next, due)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("upkeep failed, and will be tried again", "error", err)
		return time.Now().Add(min(time.Minute, j.Policy.SealEvery))
	}
	if soonest := time.Now().Add(j.Policy.SealEvery); !next.IsZero() && next.Before(soonest) {
		return soonest // so that things which fall due one by one are removed together
	}
	return next
}

// pruneJournal signs the new floors first and deletes second, so no crash leaves a record missing with no authority.
func (j *Janitor) pruneJournal(ctx context.Context) (next time.Time, err error) {
	series, err := j.Keeper.Seal(ctx, "hourly", func(series checkpoint.Series) checkpoint.Heads {
		floors, last := series.Last().Floors, series.Last()
		for _, c := range series {
			if time.Since(c.At) >= j.Policy.Receipts && c.Receipts.Seq > floors.Receipts.Seq {
				floors.Receipts = c.Receipts
			}
			overSize := (last.Events.Seq-floors.Events.Seq)*eventBytes > j.Policy.EventBytes
			if (overSize || time.Since(c.At) >= j.Policy.Events) && c.Events.Seq > floors.Events.Seq {
				floors.Events = c.Events
			}
		}
		return floors
	})
	if err != nil {
		return next, err
	}
	floors := series.Last().Floors
	for _, c := range series {
		if c.Receipts.Seq > floors.Receipts.Seq {
			next = admission.Earlier(next, c.At.Add(j.Policy.Receipts))
		}
		if c.Events.Seq > floors.Events.Seq {
			next = admission.Earlier(next, c.At.Add(j.Policy.Events))
		}
	}
	for more := true; more && err == nil; {
		err = j.Store.Write(ctx, func(tx *store.Tx) error {
			receipts := journal.PruneReceipts(tx, floors.Receipts.Seq, recordBatch)
			more = journal.EventChain.Prune(tx, floors.Events.Seq, recordBatch) || receipts
			return nil
		})
	}
	return next, err
}

func (j *Janitor) expireTurns(ctx context.Context) (next time.Time, err error) {
	return j.inBatches(ctx, func(c *journal.Change) time.Time { return session.Expire(c, j.Policy.Turns, turnBatch) })
}

func (j *Janitor) expireEvents(ctx context.Context) (next time.Time, err error) {
	return j.inBatches(ctx, func(c *journal.Change) time.Time { return j.Policy.Sources.Expire(c.Tx, recordBatch) })
}

func (j *Janitor) expireSwarms(ctx context.Context) (next time.Time, err error) {
	return j.inBatches(ctx, func(c *journal.Change) time.Time {
		keep := j.Policy.Turns.Content
		return admission.Earlier(admission.Earlier(mailbox.Expire(c.Tx, keep, recordBatch), ledger.Expire(c.Tx, keep)), routine.Expire(c.Tx, keep, recordBatch))
	})
}

// inBatches repeats a step for as long as it says that more is due.
func (j *Janitor) inBatches(ctx context.Context, step func(*journal.Change) time.Time) (next time.Time, err error) {
	for more := true; more && err == nil; more = !next.IsZero() && !next.After(time.Now()) {
		err = journal.Write(ctx, j.Store, func(c *journal.Change) error {
			next = step(c)
			return nil
		})
	}
	return next, err
}
