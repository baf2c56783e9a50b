package worktree

import (
	"context"
	"errors"
	"fmt"

	"github.com/maiaos/maia/sdk/op"
)

// Update commits the Session's work with message, then merges a branch (the target when from is "") into the worktree.
// Conflicts are left as markers. The merge then stays open, and the next commit of the work concludes it.
func (t Tree) Update(ctx context.Context, from, message string) (_ op.Updated, err error) {
	defer typed(&err)
	other, err := t.otherSide(ctx, from, "--from")
	if err != nil {
		return op.Updated{}, err
	}
	snapshot, err := t.Snapshot(ctx)
	if err != nil {
		return op.Updated{}, err
	}
	updated := op.Updated{ID: t.Session, From: other.name, Commit: other.tip}
	if updated.UpToDate, err = t.Repo.git().isAncestor(ctx, other.tip, snapshot); err != nil {
		return op.Updated{}, err
	}
	var conflicts []string
	if updated.UpToDate {
		conflicts, err = t.unresolved(ctx, t.Base, snapshot)
	} else {
		conflicts, err = t.mergeIn(ctx, other, snapshot, message)
	}
	updated.Conflicts = pathList(conflicts)
	return updated, err
}

func (t Tree) mergeIn(ctx context.Context, other side, snapshot, message string) (conflicts []string, err error) {
	g := t.Repo.git()
	uncommitted, err := t.locateWork(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	if err := t.refuseUnresolved(ctx, t.Base, snapshot); err != nil {
		return nil, err
	}
	merged, err := t.combine(ctx, snapshot, other)
	if err != nil {
		return nil, err
	}
	user, err := t.Repo.user(ctx)
	if err != nil {
		return nil, err
	}
	tip, err := t.commitWork(ctx, user, uncommitted, message)
	if err != nil {
		return nil, err
	}
	var result string
	if merged.clean {
		result, err = user.join(ctx, merged.tree, fmt.Sprintf("Merge %s into %s", other.name, t.Branch), tip, other.tip)
	} else {
		result, err = g.internalCommit(ctx, merged.tree, tip, other.tip)
	}
	if err != nil {
		return nil, err
	}
	// Files go first. A merge that was recorded without them would read as the Session undoing the other branch.
	ctx = context.WithoutCancel(ctx)
	if err := t.rewriteFiles(ctx, tip, result); err != nil {
		return nil, err
	}
	if merged.clean {
		return nil, t.advance(ctx, tip, result, t.taken(other.tip))
	}
	if err := g.updateRefs(ctx, "update", t.taken(other.tip), instruction("update", t.ref(carriedRef), result)); err != nil {
		return nil, err
	}
	return merged.conflicts(), errors.Join(t.setMerging(other.tip), t.setIndex(ctx, result, merged.unmerged...))
}

// rewriteFiles takes the worktree from one commit, which the cached index matches, to another.
func (t Tree) rewriteFiles(ctx context.Context, from, to string) error {
	// Counting lines makes a partial clone fetch the files, which the jail could not.
	if _, err := t.Repo.git().diff(ctx, from, to); err != nil {
		return err
	}
	changes, err := t.Repo.git().changes(ctx, from, to)
	if err != nil {
		return err
	}
	root, err := t.open()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := t.emptySubmodules(ctx, root, changes); err != nil {
		return err
	}
	inTheWay, err := obstacles(root, changes)
	if err != nil {
		return err
	}
	if len(inTheWay) > 0 {
		return op.Errorf(op.Conflict, "the update would overwrite ignored files: %s", naming(inTheWay)).
			Next("move or remove them in %s, then update again", t.Path)
	}
	if err := t.switchFiles(ctx, from, to); err != nil {
		return err
	}
	return t.fillSubmodules(ctx, t.Repo, "", to)
}

func (t Tree) switchFiles(ctx context.Context, from, to string) error {
	j, err := t.openJail(from)
	if err != nil {
		return err
	}
	defer j.close()
	if err := errors.Join(j.loadCachedIndex(), remove(t.private(snapshotNote))); err != nil {
		return err
	}
	if _, err := j.run(ctx, script{text: "git read-tree -m -u " + from + " " + to, writesFiles: true}); err != nil {
		// Git stops half-way when a filter fails, and the files that it removed would read as the Session's deletions.
		// Where they cannot be put back either, the branch still has them, and the first error names the cause.
		_, _ = j.run(ctx, script{text: "git read-tree --reset -i " + to + "; git read-tree --reset -u " + from, writesFiles: true})
		return err
	}
	return j.keepIndex()
}
