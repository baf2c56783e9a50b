package cli

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

const redrawEvery = 200 * time.Millisecond

// watchAll follows tasks side by side: as a live table in a window, and as a line for each change elsewhere.
func (inv *invocation) watchAll(ctx context.Context, tasks []*view.Task) error {
	out, live := inv.out, inv.out.Redraws()
	view.TasksStarted(out, tasks)
	var board sync.Mutex // guards the tasks and out
	update := func(change func()) error {
		board.Lock()
		defer board.Unlock()
		change()
		return out.Flush()
	}
	ended := make(chan error, 1)
	go func() {
		ended <- inParallel(tasks, func(_ int, task *view.Task) error {
			turn := inv.own(task.Created.Accepted)
			last, err := turn.watchFamily(ctx, func(record op.Record) error {
				return update(func() {
					if task.Note(record) && !live {
						view.TaskLine(out, task)
					}
					if record.Approval != nil && record.Approval.State == op.Waiting && !live {
						view.Approval(out, *record.Approval)
					}
				})
			})
			if err != nil {
				return err
			}
			session, err := turn.outcome(ctx, last)
			diff := turn.diff(ctx, last)
			return cmp.Or(err, update(func() { task.End(session); task.Diff = diff }))
		})
	}()
	for live && len(ended) == 0 {
		// The watchers meet an error in writing too, and return it.
		_ = update(func() { out.Redraw(func() { view.Progress(out, tasks, inv.wasInterrupted()) }) })
		select {
		case err := <-ended:
			ended <- err
		case <-time.After(redrawEvery):
		}
	}
	if err := <-ended; err != nil {
		return err
	}
	if live {
		out.Redraw(func() {})
	} else {
		out.Line()
	}
	if tasks[0].Executor != "" {
		view.Comparison(out, tasks)
	} else {
		view.TasksEnded(out, tasks)
	}
	return tasksError(tasks)
}
