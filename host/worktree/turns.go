package worktree

import (
	"context"

	"github.com/maiaos/maia/sdk/op"
)

func (t Tree) turnRefs(turn string) (before, after string) {
	return t.ref(turnRefs + turn + "/before"), t.ref(turnRefs + turn + "/after")
}

// nextStartsAt is the instruction which records the files that the next turn will find.
func (t Tree) nextStartsAt(commit string) string {
	return instruction("update", t.ref(nextRef), commit)
}

// SnapshotTurn takes a Snapshot, and holds it and the one that the turn started from until ForgetTurns.
func (t Tree) SnapshotTurn(ctx context.Context, turn string) (commit string, err error) {
	defer typed(&err)
	if commit, err = t.Snapshot(ctx); err != nil {
		return "", err
	}
	g := t.Repo.git()
	before, after := t.turnRefs(turn)
	end := []string{instruction("update", after, commit), t.nextStartsAt(commit)}
	if g.setRefs(ctx, append(end, instruction("create", before, t.ref(nextRef)))...) == nil {
		return commit, nil
	}
	// A turn that was parked or launched again has its start already.
	if err := g.setRefs(ctx, end...); err != nil {
		return "", err
	}
	return commit, nil
}

// OfTurn returns a Tree whose Diff and Patch compare with the files that a turn started from.
func (t Tree) OfTurn(ctx context.Context, turn string) (_ Tree, err error) {
	defer typed(&err)
	before, _ := t.turnRefs(turn)
	ids, err := t.Repo.git().resolve(ctx, before)
	if t.since = ids[0]; err == nil && t.since == "" {
		err = op.Errorf(op.NotFound, "the repository no longer has %s", before).Next("see all the work with `maia session diff %s`", t.short())
	}
	return t, err
}

// ForgetTurns lets git collect the snapshots of these turns.
func (t Tree) ForgetTurns(ctx context.Context, turns []string) error {
	var deletions []string
	for _, turn := range turns {
		before, after := t.turnRefs(turn)
		deletions = append(deletions, instruction("delete", before), instruction("delete", after))
	}
	return t.Repo.git().setRefs(ctx, deletions...)
}

// StartNextTurnHere keeps what has changed since the last turn out of the next turn's own diff.
func (t Tree) StartNextTurnHere(ctx context.Context) (err error) {
	defer typed(&err)
	commit, err := t.Snapshot(ctx)
	if err != nil {
		return err
	}
	return t.Repo.git().setRefs(ctx, t.nextStartsAt(commit))
}
