package worktree

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/maiaos/maia/sdk/op"
)

// lockLanding returns a locked file, to be the standard input of the git that writes to the user's checkout.
// That git outlives a killed Node, and the next Node waits for it here.
func (t Tree) lockLanding(ctx context.Context) (*os.File, error) {
	lock, err := os.OpenFile(t.private("landing.lock"), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	locked := make(chan error, 1)
	go func() { locked <- syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) }()
	select {
	case err = <-locked:
		if err == nil {
			return lock, nil
		}
		return nil, errors.Join(err, lock.Close())
	case <-ctx.Done():
		go func() { _ = errors.Join(<-locked, lock.Close()) }() // nobody wants the lock any more
		return nil, errors.New("an earlier git is still writing to the checkout")
	}
}

// RecoverMerge finds out whether a merge that was cut off landed, and finishes one that had begun to change the
// user's checkout. Its result is nil when it cannot tell.
func (t Tree) RecoverMerge(ctx context.Context) (*op.Merged, error) {
	p, began := t.progress()
	if !began {
		return nil, errNotBegun("merge")
	}
	lock, err := t.lockLanding(ctx)
	if err != nil {
		return unknown[op.Merged](t, err)
	}
	lock.Close()
	into, err := t.otherSide(ctx, p.Branch, "--into")
	if err != nil {
		return unknown[op.Merged](t, err)
	}
	merged := op.Merged{ID: t.Session, Into: p.Branch, Commit: p.To, Checkout: p.Checkout}
	if merged.Landed, err = t.Repo.git().isAncestor(ctx, p.To, into.tip); err != nil {
		return unknown[op.Merged](t, err)
	}
	switch {
	case merged.Landed:
		err = t.recordMerge(ctx, merged)
	case into.tip != p.From: // it may have landed, and been rewritten since
		return nil, nil
	case p.Checkout == "":
		return nil, errNotBegun("merge")
	default:
		if err = (Checkout{t.Repo, p.Checkout}).adoptWritten(ctx, into, p.To, t.private("landing.index")); err == nil {
			merged, err = t.land(ctx, into, p.To)
		}
		if err != nil {
			return nil, op.Errorf(op.Failed, "the Node stopped during the merge; %s has not moved, but %s may have some of its files: %v", p.Branch, p.Checkout, err).
				Next("see `git status` there, then merge again")
		}
	}
	if err != nil {
		return unknown[op.Merged](t, err)
	}
	return &merged, nil
}

// adoptWritten stages what a fast-forward to result had written when it was cut off, and writes what it had only
// deleted. No content is lost: a file that holds anything else, or has something else staged, is left as an overlap.
func (c Checkout) adoptWritten(ctx context.Context, branch side, result, spareIndex string) error {
	g := c.git()
	if current, err := g.currentBranch(ctx); err != nil || current != branch.name {
		return errors.Join(err, errors.New("it is on another branch now"))
	}
	changes, err := g.changes(ctx, branch.tip, result)
	if err != nil {
		return err
	}
	staged, err := g.run(ctx, "diff-index", "--cached", "--name-only", "--no-renames", "-z", branch.tip, "--")
	if err != nil {
		return err
	}
	differing, err := c.filesUnlike(ctx, result, spareIndex)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	isStaged, differs := setOf(records(staged)), setOf(differing)
	var entries, missing []string
	for _, change := range slices.DeleteFunc(changes, func(c change) bool { return isStaged[c.path] }) {
		_, err := root.Lstat(change.path)
		gone, wanted := errors.Is(err, os.ErrNotExist), change.kind != op.Deleted
		if gone || wanted && !differs[change.path] {
			entries = append(entries, change.newMode+" "+change.newID+"\t"+change.path)
		}
		if gone && wanted {
			missing = append(missing, change.path)
		}
	}
	if err := g.input(joinRecords(entries)).do(ctx, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	return g.input(joinRecords(missing)).do(ctx, "checkout-index", "-z", "--index", "--stdin")
}

// filesUnlike lists the files of a commit that the checkout lacks, or has with other content.
func (c Checkout) filesUnlike(ctx context.Context, commit, spareIndex string) ([]string, error) {
	defer os.Remove(spareIndex)
	g := c.git().with("GIT_INDEX_FILE=" + spareIndex)
	if err := g.do(ctx, "read-tree", commit); err != nil {
		return nil, err
	}
	out, err := g.run(ctx, "ls-files", "-z", "--modified")
	return records(out), err
}
