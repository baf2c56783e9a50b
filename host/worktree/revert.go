package worktree

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/maiaos/maia/sdk/op"
)

// Beginning returns a commit of the files that the Session started with.
func (t Tree) Beginning(ctx context.Context) (string, error) {
	ids, err := t.Repo.git().resolve(ctx, t.ref(startRef))
	return cmp.Or(ids[0], t.Base), err
}

// BeforeRevert returns a commit of the files that the last revert found.
func (t Tree) BeforeRevert(ctx context.Context) (string, error) {
	ids, err := t.Repo.git().resolve(ctx, t.ref(undoRef))
	if err == nil && ids[0] == "" {
		err = op.Errorf(op.Conflict, "the Session has no revert to undo").Next("go back to a turn with --turn N")
	}
	return ids[0], err
}

// Revert saves the worktree's files, and replaces them with a commit's. The branch and the ignored files stay as they are.
func (t Tree) Revert(ctx context.Context, to string) (_ op.Reverted, err error) {
	defer typed(&err)
	if err := cmp.Or(t.checkSnapshot(to), t.Ensure(ctx)); err != nil {
		return op.Reverted{}, err
	}
	if err := t.checkCommittable(ctx); err != nil {
		return op.Reverted{}, err
	}
	p := progress{To: to}
	if p.From, err = t.Snapshot(ctx); err != nil { // which a ref holds from here on
		return op.Reverted{}, err
	}
	if err := t.rewriteUnlessExposing(ctx, p); err != nil {
		return op.Reverted{}, err
	}
	return t.recordRevert(ctx, p)
}

// rewriteUnlessExposing refuses a rewrite whose ignore rules leave out files that are ignored now. Those often hold
// secrets, and would become the Session's work. Only the rewritten folder can tell, so it is rewritten and put back.
func (t Tree) rewriteUnlessExposing(ctx context.Context, p progress) error {
	changes, err := t.Repo.git().changes(ctx, p.From, p.To)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(changes, func(c change) bool { return path.Base(c.path) == ".gitignore" }) {
		return t.rewriteFiles(ctx, p)
	}
	list := script{text: "git " + listIgnored}
	before, err := t.listIgnored(ctx, list)
	if err != nil {
		return err
	}
	if err := t.rewriteFiles(ctx, p); err != nil {
		return err
	}
	after, err := t.listIgnored(ctx, list)
	covered := setOf(append(after, t.copied()...))
	exposed := slices.DeleteFunc(before, func(name string) bool { return covered[name] })
	if err == nil && len(exposed) == 0 {
		return nil
	}
	return cmp.Or[error](t.rewriteFiles(ctx, progress{From: p.To, To: p.From}), err,
		op.Errorf(op.Conflict, "git would no longer ignore these, so they would become the Session's work: %s", naming(exposed)).
			Next("move or remove them in %s, then try again", t.Path))
}

// holdFound is the instructions which keep the files that a revert found. A later revert takes over only the undo.
func (t Tree) holdFound(commit string) []string {
	return []string{instruction("update", t.ref(undoRef), commit), instruction("update", t.ref(revertRefs+commit), commit)}
}

// recordRevert follows the files. It can be repeated.
func (t Tree) recordRevert(ctx context.Context, p progress) (op.Reverted, error) {
	g, reverted := t.Repo.git(), op.Reverted{ID: t.Session, Saved: p.From, To: p.To}
	changes, err := g.changes(ctx, p.From, p.To)
	if reverted.Files = len(changes); err != nil || reverted.Files == 0 { // a repeat must not cost the first its undo
		return reverted, err
	}
	if err := g.updateRefs(ctx, "revert", append(t.holdFound(p.From), t.nextStartsAt(p.To))...); err != nil {
		return reverted, err
	}
	now, err := t.Snapshot(ctx) // what a worktree that is deleted comes back from
	if err != nil {
		return reverted, err
	}
	start, err := t.start(ctx, now)
	if err != nil {
		return reverted, err
	}
	seen, err := g.isAncestor(ctx, start, p.To)
	reverted.PastMerge = !seen
	return reverted, err
}

// RecoverRevert finishes a revert that was cut off after it began to write files. Its result is nil when it cannot tell.
func (t Tree) RecoverRevert(ctx context.Context) (*op.Reverted, error) {
	p, began := t.progress()
	if !began {
		return nil, errNotBegun("revert")
	}
	// Whatever follows, an undo leads back.
	if err := t.Repo.git().updateRefs(ctx, "revert", t.holdFound(p.From)...); err != nil {
		return unknown[op.Reverted](t, err)
	}
	if err := t.finishRewrite(ctx, p); err != nil {
		return unknown[op.Reverted](t, err)
	}
	reverted, err := t.recordRevert(ctx, p)
	if err != nil {
		return unknown[op.Reverted](t, err)
	}
	return &reverted, nil
}
