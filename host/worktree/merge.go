package worktree

import (
	"cmp"
	"context"
	"errors"

	"github.com/maiaos/maia/sdk/keyed"
	"github.com/maiaos/maia/sdk/op"
)

// Merge asks for a snapshot to be merged into a local branch.
type Merge struct {
	Snapshot string
	// Into is the Tree's Target when empty.
	Into    string
	Message string
	Squash  bool
	// Exactly refuses any result but the snapshot's own files, with ErrNotAsChecked.
	Exactly bool
}

// ErrNotAsChecked means that the branch has moved on from what a snapshot has of it.
var ErrNotAsChecked = op.Errorf(op.Timeout, "the branch kept moving while the check ran").Next("merge again")

// NothingToMerge is the Subject of the refusal of work that the branch has already.
const NothingToMerge = "nothing_to_merge"

// mergeAttempts bounds the rebuilds when the target keeps moving.
const mergeAttempts = 5

// merging has a key for each git folder.
var merging keyed.Mutex

// mergePlan is a merge that would succeed.
type mergePlan struct {
	work work
	into side
	tree string
}

// PlanMerge returns what Merge would change on the target. It moves no ref and writes no file.
func (t Tree) PlanMerge(ctx context.Context, m Merge) (_ op.Diff, err error) {
	defer typed(&err)
	plan, err := t.planMerge(ctx, m)
	if err != nil {
		return op.Diff{}, err
	}
	diff, err := t.Repo.git().diff(ctx, plan.into.tip, plan.tree)
	diff.Snapshot = m.Snapshot
	return diff, err
}

func (t Tree) planMerge(ctx context.Context, m Merge) (plan mergePlan, err error) {
	if plan.into, err = t.otherSide(ctx, m.Into, "--into"); err != nil {
		return plan, err
	}
	if plan.work, err = t.locateWork(ctx, m.Snapshot); err != nil {
		return plan, err
	}
	if err := t.refuseUnresolved(ctx, t.Base, plan.work.commit); err != nil {
		return plan, err
	}
	merged, err := t.combine(ctx, plan.work.commit, plan.into)
	if err != nil {
		return plan, err
	}
	if !merged.clean {
		update := "maia session update " + t.short()
		if plan.into.name != t.Target {
			update += " --from " + plan.into.name
		}
		return plan, op.Errorf(op.Conflict, "the Session's work conflicts with %s in %s", plan.into.name, naming(merged.conflicts())).
			Next("run `%s`, have the agent resolve the markers, then merge again", update)
	}
	plan.tree = merged.tree
	ids, err := t.Repo.git().resolve(ctx, plan.into.tip+"^{tree}")
	if ids[0] == plan.tree {
		return plan, op.Errorf(op.Invalid, "there is nothing to merge: %s has all of the Session's work", plan.into.name).
			Next("give it more with `maia session send %s`, or finish with `maia session archive %[1]s`", t.short()).About(NothingToMerge)
	}
	return plan, err
}

// Merge commits a snapshot to the Session's branch and merges it into the target, under the user's identity.
// When the target's checkout cannot take the result, that waits on a branch of its own. A conflict changes nothing.
func (t Tree) Merge(ctx context.Context, m Merge) (merged op.Merged, err error) {
	defer typed(&err)
	unlock, err := merging.Lock(ctx, t.Repo.GitDir)
	if err != nil {
		return merged, err
	}
	defer unlock()
	for range mergeAttempts {
		if merged, err = t.mergeOnce(ctx, m); !errors.Is(err, errTargetMoved) {
			return merged, err
		}
	}
	return op.Merged{}, op.Errorf(op.Timeout, "%s moved during each of %d tries to merge", merged.Into, mergeAttempts).Next("merge again")
}

func (t Tree) mergeOnce(ctx context.Context, m Merge) (op.Merged, error) {
	plan, err := t.planMerge(ctx, m)
	if m.Exactly && (err == nil || op.Is(err, op.Conflict)) {
		if ids, unread := t.Repo.git().resolve(ctx, m.Snapshot+"^{tree}"); unread != nil || ids[0] != plan.tree {
			err = cmp.Or[error](unread, ErrNotAsChecked)
		}
	}
	if err != nil {
		return op.Merged{}, err
	}
	user, err := t.Repo.user(ctx)
	if err != nil {
		return op.Merged{}, err
	}
	work, err := t.commitWork(ctx, user, plan.work, m.Message)
	if err != nil {
		return op.Merged{}, err
	}
	var result string
	if m.Squash {
		if result, err = user.commit(ctx, plan.tree, t.message(m.Message), plan.into.tip); err == nil {
			err = t.recordSquash(ctx, result, work)
		}
	} else {
		result, err = user.join(ctx, plan.tree, t.message(m.Message), plan.into.tip, work)
	}
	if err != nil {
		return op.Merged{}, err
	}
	if err := t.noteProgress(progress{Branch: plan.into.name, From: plan.into.tip, To: result}); err != nil {
		return op.Merged{}, err
	}
	return t.land(ctx, plan.into, result)
}

// join returns a commit that has both in its history: second itself when that is a fast-forward.
func (c committer) join(ctx context.Context, tree, message, first, second string) (string, error) {
	if forward, err := c.git.isAncestor(ctx, first, second); err != nil || forward {
		return second, err
	}
	return c.commit(ctx, tree, message, first, second)
}
