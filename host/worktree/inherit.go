package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// A Session that starts from the work of others has that work as uncommitted changes, so its diff and its merge hold
// all of it. That alone would lose which work came first, and a Task and its dependent would seem to conflict. So each
// also has a lineage: commits, on no branch, that follow the dependencies.

// originRef holds the lineage that a Session started from.
const originRef = "origin"

// Source is the work of one Session, as a snapshot.
type Source struct {
	Tree
	Name, Snapshot string
}

// Inherit combines the work of other Sessions, and returns the tree to start from. A conflict is an *op.Failure.
func (t Tree) Inherit(ctx context.Context, sources []Source) (tree string, err error) {
	g := t.Repo.git()
	var combined string
	var names []string
	for _, source := range sources {
		lineage, err := source.lineage(ctx, g)
		if err != nil {
			return "", err
		}
		if combined != "" {
			merged, err := g.mergeTrees(ctx, combined, lineage)
			if err != nil {
				return "", err
			} else if !merged.clean {
				return "", &op.Failure{
					Reason:  op.WorkConflicts,
					Message: fmt.Sprintf("the work of %s conflicts with that of %s, in %s", source.Name, strings.Join(names, " and "), naming(merged.conflicts())),
					Hint:    "have one of them change its work with `maia session send`, and then run `maia ledger retry`",
				}
			}
			if lineage, err = g.lineageCommit(ctx, merged.tree, combined, lineage); err != nil {
				return "", err
			}
		}
		combined, names = lineage, append(names, source.Name)
	}
	if err := g.updateRefs(ctx, "inherit", instruction("update", t.ref(originRef), combined)); err != nil {
		return "", err
	}
	return g.line(ctx, "rev-parse", combined+"^{tree}")
}

func (s Source) lineage(ctx context.Context, g git) (string, error) {
	ids, err := g.resolve(ctx, s.ref(originRef))
	start := cmp.Or(ids[0], s.Base)
	if err == nil && ids[0] == "" && s.DirtyTree != "" {
		start, err = g.lineageCommit(ctx, s.DirtyTree, s.Base)
	}
	if err != nil {
		return "", err
	}
	return g.lineageCommit(ctx, s.Snapshot+"^{tree}", start)
}

// lineageCommit is dated a second after its newest parent. So the same work is the same commit, whoever asks, and git's
// search for a merge base, which goes by date, ends near the top.
func (g git) lineageCommit(ctx context.Context, tree string, parents ...string) (string, error) {
	newest, err := g.line(ctx, slices.Concat([]string{"rev-list", "--no-walk", "--timestamp"}, parents, []string{"--"})...)
	var seconds int64
	if _, unread := fmt.Sscan(newest, &seconds); cmp.Or(err, unread) != nil {
		return "", cmp.Or(err, unread)
	}
	date := fmt.Sprintf("_DATE=@%d +0000", seconds+1)
	return g.with("GIT_AUTHOR"+date, "GIT_COMMITTER"+date).internalCommit(ctx, tree, parents...)
}
