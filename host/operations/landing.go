package operations

import (
	"cmp"
	"context"
	"crypto/rand"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// landing is the plan of an effect that claims a Session's worktree.
type landing struct {
	work     session.Work
	merge    worktree.Merge // for an update, Into is the branch that it reads
	diff     op.Diff
	revertTo string
	ignored  op.Ignored
	orphaned bool // the repository is gone
	attempt  string
	remote   op.Remote
	caller   op.Surroundings
}

func (h handlers) registerLanding(r *registry.Registry) {
	r.Staged(op.SessionUpdate, registry.Stages[op.SessionUpdateInput, landing, op.Updated]{
		Prepare: h.planUpdate,
		Begin:   claim(op.SessionUpdate.Spec),
		Perform: onTree(h, func(ctx context.Context, tree worktree.Tree, l landing) (op.Updated, error) {
			if err := tree.Ensure(ctx); err != nil {
				return op.Updated{}, err
			}
			updated, err := tree.Update(ctx, l.merge.Into, l.merge.Message)
			updated.ID = l.work.ID
			return updated, err
		}),
		Settle:    settle(session.RecordUpdate),
		Note:      noteAttempt,
		Reconcile: recoverAttempt(h, worktree.Tree.RecoverUpdate),
		Recovered: recovered(session.RecordUpdate),
	})
}

// settle records an effect's result, if it has one, and ends its claim.
func settle[Out any](record recorder[Out]) func(*journal.Change, landing, *Out) {
	return func(c *journal.Change, l landing, out *Out) {
		if out != nil {
			record(c, l.work.Head, *out)
		}
		session.Release(c, l.work.Head)
	}
}

// claim admits an effect only if the Session is as it was when the effect was planned.
func claim(effect *op.Spec) func(*journal.Change, admission.Principal, landing) error {
	return func(c *journal.Change, _ admission.Principal, l landing) error {
		head := session.Get(c.Tx, l.work.ID)
		return cmp.Or(session.Claim(c, head, effect.Name), store.CheckRevision(head.ID, l.work.Revision, head.Revision))
	}
}

func onTree[Out any](h handlers, act func(context.Context, worktree.Tree, landing) (Out, error)) func(context.Context, landing) (Out, error) {
	return func(ctx context.Context, l landing) (out Out, err error) {
		tree, release, err := h.Tree(ctx, l.work)
		if err != nil {
			return out, err
		}
		defer release()
		tree.Attempt = l.attempt
		return act(worktree.As(ctx, l.caller), tree, l)
	}
}

// holdQuiet takes the worktree of a Session that is at rest, and starts the plan of what to do with it.
func (h handlers) holdQuiet(ctx context.Context, caller admission.Principal, target op.SessionTarget, shell op.Surroundings) (held, landing, error) {
	// The last turn's snapshot comes first, or it would hold this effect's changes.
	if err := h.sessions.AwaitSaved(ctx, caller, target); err != nil {
		return held{}, landing{}, err
	}
	tree, err := h.hold(ctx, caller, target)
	if err != nil {
		return tree, landing{}, err
	}
	if err = tree.work.CheckQuiet(); err != nil {
		tree.release()
	}
	return tree, newLanding(tree.work, shell), err
}

func newLanding(work session.Work, shell op.Surroundings) landing {
	return landing{work: work, caller: shell, attempt: rand.Text(), merge: worktree.Merge{Into: work.Target, Message: cmp.Or(work.Title, work.Branch)}}
}

func errNoTarget(flag string) error {
	return op.Errorf(op.Invalid, "the Session did not start from a branch").Next("name one with %s BRANCH", flag)
}

func (h handlers) planUpdate(ctx context.Context, caller admission.Principal, in op.SessionUpdateInput) (landing, error) {
	tree, l, err := h.holdQuiet(ctx, caller, in.SessionTarget, in.Surroundings)
	if err != nil {
		return l, err
	}
	tree.release()
	if l.merge.Into = cmp.Or(in.From, l.merge.Into); l.merge.Into == "" {
		return l, errNoTarget("--from")
	}
	return l, l.work.CheckOpen()
}
