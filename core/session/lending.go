package session

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// A parent that waits for its children holds a slot and does nothing in it. So it lends that slot to one descendant at a
// time, past the Node's cap and the Connection's. Nobody else may borrow it, or waiting parents would pile up without end.

// lenders counts the open waits of each Session. They end with the Node, and so do the calls.
type lenders struct {
	mu    sync.Mutex
	waits map[string]int
}

var (
	anyChildStarted = store.Scalar[bool](`SELECT 1 FROM sessions ` + ofParent + `AND (state = 'running' OR state = 'queued' AND granted) LIMIT 1`)
	readyChildren   = store.Select(entryRow+`FROM sessions INDEXED BY sessions_by_parent `+ofParent+`AND `+isReady, entryColumns)
)

// Lend notes that the caller, if it is a Session, waits for its children until the returned function is called.
func (s *Service) Lend(ctx context.Context, caller admission.Principal) (end func()) {
	count := func(change int) {
		s.lenders.mu.Lock()
		defer s.lenders.mu.Unlock()
		if s.lenders.waits[caller.Actor] += change; s.lenders.waits[caller.Actor] == 0 {
			delete(s.lenders.waits, caller.Actor)
		}
	}
	if caller.Session() == "" {
		return func() {}
	}
	count(1)
	_ = s.store.Write(ctx, func(tx *store.Tx) error { tx.Wake(Queue); return nil }) // if that fails, so does the wait
	return func() { count(-1) }
}

// borrowers returns a descendant for each waiting parent that has none at work.
func (s schedule) borrowers() (sessions []int64) {
	s.lenders.mu.Lock()
	parents := slices.Sorted(maps.Keys(s.lenders.waits))
	s.lenders.mu.Unlock()
	for _, parent := range parents {
		ready, started := below(s.c.Tx, parent)
		if started || Get(s.c.Tx, parent).running == 0 {
			continue
		}
		if i := slices.IndexFunc(ready, func(e entry) bool {
			return connection.StandingOf(s.c.Tx, e.connection).State == op.AccountReady && s.funded(headBySeq.One(s.c.Tx, e.session))
		}); i >= 0 {
			sessions = append(sessions, ready[i].session)
		}
	}
	return sessions
}

func below(tx *store.Tx, parent string) (ready []entry, started bool) {
	ready, started = readyChildren.All(tx, parent), anyChildStarted.One(tx, parent)
	for _, child := range middleChildren.All(tx, parent) {
		deeper, startedDeeper := below(tx, child)
		ready, started = append(ready, deeper...), started || startedDeeper
	}
	return ready, started
}

// startBorrower starts a turn in the Session's own activation, or in a new one. One that is on its way out must go first.
func (s *Service) startBorrower(c *journal.Change, head Head, slots []admission.Slot) {
	own := slices.IndexFunc(slots, func(slot admission.Slot) bool { return slot.Session == head.Seq })
	if own < 0 {
		activate(c, head)
	} else if slots[own].Retiring || slots[own].Unloading {
		return
	}
	s.start(c, head)
}
