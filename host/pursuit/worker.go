// Package pursuit does what the Node owes Sessions between their turns: it runs their checks, and works the merge queue.
package pursuit

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/maiaos/maia/core/goal"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/placement"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// Worker serves one Node.
type Worker struct {
	*machine.Local
	Sessions *session.Service
	Goals    *goal.Service
	Away     *placement.Hub
}

// errand is one check or one try to merge.
type errand struct {
	*Worker
	work    session.Work
	pursuit session.Pursuit
}

// line is what an errand has to itself: its Session, or for a merge its target branch.
func (e errand) line() string {
	if e.work.Phase == op.InMergeQueue {
		return e.work.Project + " " + e.pursuit.Landing.Into
	}
	return e.work.ID
}

// Run returns when the context ends. What it leaves undone is still owed, so the next Node does it.
func (w *Worker) Run(ctx context.Context) {
	woken, unwatch := w.Store.Watch(session.Owed)
	defer unwatch()
	var errands sync.WaitGroup
	defer errands.Wait()
	taken, done := map[string]bool{}, make(chan errand)
	for {
		var retry <-chan time.Time
		_, err := w.Store.Read(ctx, func(tx *store.Tx) (op.None, error) {
			for _, head := range session.AllOwed(tx) {
				if taken[head.ID] {
					continue
				}
				e := errand{w, session.Work{Head: head}, session.PursuitOf(tx, head)}
				if taken[e.line()] || e.pursuit.Stamp == 0 {
					continue
				}
				e.work, taken[head.ID], taken[e.line()] = session.WorkOf(tx, head), true, true
				errands.Go(func() {
					e.run(ctx)
					select {
					case done <- e:
					case <-ctx.Done():
					}
				})
			}
			return op.None{}, nil
		})
		if err != nil {
			retry = time.After(time.Second)
		}
		select {
		case <-woken:
		case <-retry:
		case e := <-done:
			delete(taken, e.work.ID)
			delete(taken, e.line())
		case <-ctx.Done():
			return
		}
	}
}

// stands reports whether the errand is still what the Session is owed.
func (e errand) stands(tx *store.Tx) bool {
	head := session.Get(tx, e.work.ID)
	return !head.OnHold && session.PursuitOf(tx, head).Stamp == e.pursuit.Stamp
}

var errOvertaken = errors.New("the Session is no longer owed this")

// finding records what came of an errand.
type finding func(*journal.Change)

func (e errand) run(alive context.Context) {
	ctx, cancel := context.WithCancel(alive)
	defer cancel()
	go func() {
		defer cancel()
		_, _ = e.Store.Await(ctx, session.Changed(e.work.ID), func(tx *store.Tx) (op.None, bool, error) { return op.None{}, !e.stands(tx), nil }) // any end of it ends the errand
	}()
	do := e.land
	if e.work.Phase == op.Checking && e.Away.HasWorker(e.work.ID) {
		do = e.check
	} else if e.work.Phase == op.Checking {
		leave, err := e.Checks.Enter(ctx)
		if err != nil {
			return
		}
		defer leave()
		do = e.check
	}
	if e.occupy(ctx) != nil {
		return
	}
	found := do(ctx)
	if ctx.Err() != nil { // a command that was cut off has found nothing
		found = nil
	}
	_ = journal.Insist(alive, e.Store, func(c *journal.Change) error { // fails only when the Node stops, and the next ends every claim
		session.Release(c, e.work.Head)
		if found != nil {
			found(c)
		}
		return nil
	})
}

// occupy takes the worktree, once the last turn's snapshot is made and no effect has it.
func (e errand) occupy(ctx context.Context) error {
	_, err := e.Store.Await(ctx, session.Changed(e.work.ID), func(tx *store.Tx) (op.None, bool, error) {
		orders, _ := session.OrdersFor(tx, e.work.ID)
		return op.None{}, orders.Unsaved == "" && session.Get(tx, e.work.ID).Busy == "", nil
	})
	if err != nil {
		return err
	}
	return journal.Insist(context.WithoutCancel(ctx), e.Store, func(c *journal.Change) error { // a claim that commits must be known of
		if !e.stands(c.Tx) {
			return errOvertaken
		}
		session.Occupy(c, e.work.Head)
		return nil
	})
}

func onTree[T any](ctx context.Context, e errand, act func(worktree.Tree) (T, error)) (result T, err error) {
	tree, release, err := e.Tree(ctx, e.work)
	if err != nil {
		return result, err
	}
	defer release()
	return act(tree)
}
