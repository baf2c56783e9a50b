package operations

import (
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

func (h handlers) registerRevert(r *registry.Registry) {
	r.Staged(op.SessionRevert, registry.Stages[op.SessionRevertInput, landing, op.Reverted]{
		Prepare: h.planRevert,
		Begin:   claim(op.SessionRevert.Spec),
		Perform: onTree(h, func(ctx context.Context, tree worktree.Tree, l landing) (op.Reverted, error) {
			return tree.Revert(ctx, l.revertTo)
		}),
		Settle:    settle(recordRevert),
		Note:      noteAttempt,
		Reconcile: recoverAttempt(h, worktree.Tree.RecoverRevert),
		Recovered: recovered(recordRevert),
	})
}

func recordRevert(c *journal.Change, head session.Head, reverted op.Reverted) {
	if reverted.Files > 0 {
		session.RecordRevert(c, head, reverted.To)
	}
}

func (h handlers) planRevert(ctx context.Context, caller admission.Principal, in op.SessionRevertInput) (landing, error) {
	tree, l, err := h.holdQuiet(ctx, caller, in.SessionTarget, op.Surroundings{})
	if err != nil {
		return l, err
	}
	tree.release()
	if err := l.work.CheckOpen(); err != nil {
		return l, err
	}
	switch {
	case in.Undo:
		l.revertTo, err = tree.BeforeRevert(ctx)
	case in.Turn == "0":
		l.revertTo, err = tree.Beginning(ctx)
	default:
		var turn op.Turn
		turn, err = h.sessions.AwaitSnapshot(ctx, l.work.Head, in.Turn)
		l.revertTo = turn.Snapshot
	}
	return l, err
}
