package worktree

import (
	"context"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// position is where a worktree stands in history.
type position struct {
	Head, HeadTree string
	// Merging is the commit that Update merged in with conflicts. The next commit has it as a second parent.
	Merging string
	// Baseline is the commit whose files are tracked, so that no ignore rule hides them.
	Baseline, BaselineTree string
	// MergingByHand is set during a merge that the user began.
	MergingByHand bool
}

func (t Tree) position(ctx context.Context) (position, error) {
	carried := t.ref(carriedRef)
	ids, err := t.adminGit().resolve(ctx, "HEAD", "HEAD^{tree}", "HEAD^2", carried, carried+"^{tree}", carried+"^1", carried+"^2")
	if err != nil {
		return position{}, err
	}
	if ids[0] == "" {
		return position{}, op.Errorf(op.Conflict, "the worktree at %s is on a branch that has no commit", t.Path).
			Next("run `git switch %s` there", t.Branch)
	}
	at := position{Head: ids[0], HeadTree: ids[1], Baseline: ids[0], BaselineTree: ids[1]}
	merging, err := readOptional(t.admin("MERGE_HEAD"))
	if merging = strings.TrimSpace(merging); merging != "" && merging == ids[2] {
		// A crash came between committing the merge and forgetting it.
		merging, err = "", t.setMerging("")
	}
	if ids[5] == at.Head && ids[6] == merging {
		at.Merging, at.Baseline, at.BaselineTree = merging, ids[3], ids[4]
	}
	at.MergingByHand = merging != at.Merging
	return at, err
}

// checkCommittable refuses to commit while the user is in the middle of their own work with git in the worktree.
func (t Tree) checkCommittable(ctx context.Context) error {
	branch, err := t.adminGit().currentBranch(ctx)
	if err != nil {
		return err
	}
	if branch != t.Branch {
		return op.Errorf(op.Conflict, "the worktree at %s is not on the Session's branch", t.Path).
			Next("finish what git is doing there, then run `git switch %s`", t.Branch)
	}
	at, err := t.position(ctx)
	if at.MergingByHand {
		return op.Errorf(op.Conflict, "a merge that Maia did not begin is unfinished in %s", t.Path).
			Next("run `git commit` or `git merge --abort` there")
	}
	return err
}
