package pursuit

import (
	"context"

	"github.com/maiaos/maia/core/goal"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

func (e errand) check(ctx context.Context) finding {
	command := e.pursuit.Goal.Check
	verdict := goal.Verdict{Run: op.CheckRun{Command: command}, Unchanged: e.changedNothing(ctx)}
	if away, ran := e.Away.Check(ctx, e.work.ID, command); ran {
		verdict.Run, verdict.Unstarted = away.Run, away.Unstarted
	} else if err := e.prepare(ctx); err != nil {
		verdict.Unstarted = err.Error()
	} else {
		verdict.Run, verdict.Unstarted = e.runCheck(ctx, command)
	}
	if !verdict.Run.Passed() {
		// What the check wrote is no turn's work. If this fails, so does the next snapshot, which says why.
		_, _ = onTree(ctx, e, func(tree worktree.Tree) (op.None, error) { return op.None{}, tree.StartNextTurnHere(ctx) })
	}
	return func(c *journal.Change) { e.Goals.Judge(c, e.work.ID, e.pursuit.Stamp, verdict) }
}

// prepare brings back a worktree that was shelved, with its setup.
func (e errand) prepare(ctx context.Context) error {
	if err := e.Prepare(ctx, e.work); err != nil {
		return err
	}
	return e.SetUp(ctx, e.work, runner.Progress{Began: func(op.Item) {}, Item: func(op.Item) error { return nil }})
}

func (e errand) runCheck(ctx context.Context, command string) (run op.CheckRun, unstarted string) {
	e.Sessions.Show(e.work.ID, op.Report{Began: new(op.CheckRun{Command: command}.Item())})
	return e.Check(ctx, e.work, command)
}

// changedNothing is false when that cannot be told. The cap on turns still holds then.
func (e errand) changedNothing(ctx context.Context) bool {
	turn, err := e.Store.Read(ctx, func(tx *store.Tx) (session.Outcome, error) { return session.OutcomeOf(tx, e.work.Last()), nil })
	if err != nil || turn.Snapshot == "" {
		return false
	}
	tree, err := e.History(e.work).OfTurn(ctx, turn.ID)
	if err != nil {
		return false
	}
	diff, err := tree.Diff(ctx, turn.Snapshot)
	return err == nil && len(diff.Files) == 0
}
