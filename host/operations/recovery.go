package operations

import (
	"context"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/worktree"
)

// recoveryLimit bounds how long one effect that was cut off may hold up a Node's start.
const recoveryLimit = 15 * time.Second

// recorder writes an effect's result into its Session.
type recorder[Out any] func(*journal.Change, session.Head, Out)

func noteAttempt(l landing) []byte { return []byte(l.attempt) }

// recoverAttempt is a Reconcile stage. Nothing else runs yet, so the worktree needs no lock.
func recoverAttempt[Out any](h handlers, find func(worktree.Tree, context.Context) (*Out, error)) func(context.Context, string, []byte) (*Out, error) {
	return func(ctx context.Context, id string, attempt []byte) (*Out, error) {
		work, unread := h.workOf(ctx, id)
		if unread != nil {
			return nil, nil //nolint:nilerr // an error would say that the effect failed, which is not known
		}
		ctx, cancel := context.WithTimeout(ctx, recoveryLimit)
		defer cancel()
		tree := h.History(work)
		tree.Attempt = string(attempt)
		return find(tree, ctx)
	}
}

// recovered is a Recovered stage. The Node ends every claim afterwards.
func recovered[Out any](record recorder[Out]) func(*journal.Change, string, Out) {
	return func(c *journal.Change, id string, out Out) { record(c, session.Get(c.Tx, id), out) }
}
