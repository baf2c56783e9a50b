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
	return t.updateFrom(ctx, other, message)
}

func (t Tree) updateFrom(ctx context.Context, other side, message string) (op.Updated, error) {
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
	user, err := t.Repo.userOrMaia(ctx)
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
	p := progress{From: tip, To: result, Branch: other.name, Merging: other.tip, Conflicted: !merged.clean}
	for _, entry := range merged.unmerged {
		p.Unmerged = append(p.Unmerged, []byte(entry))
	}
	if err := t.rewriteFiles(ctx, p); err != nil {
		return nil, err
	}
	return t.recordUpdate(ctx, tip, p)
}

// recordUpdate follows the files. It can be repeated.
func (t Tree) recordUpdate(ctx context.Context, tip string, p progress) (conflicts []string, err error) {
	refs := []string{t.taken(p.Merging), t.nextStartsAt(p.To)}
	if !p.Conflicted {
		return nil, t.advance(ctx, tip, p.To, refs...)
	}
	if err := t.Repo.git().updateRefs(ctx, "update", append(refs, instruction("update", t.ref(carriedRef), p.To))...); err != nil {
		return nil, err
	}
	var merged combination
	for _, entry := range p.Unmerged {
		merged.unmerged = append(merged.unmerged, string(entry))
	}
	return merged.conflicts(), errors.Join(t.setMerging(p.Merging), t.setIndex(ctx, p.To, merged.unmerged...))
}

// RecoverUpdate finishes an update that was cut off after it began to write files. Its result is nil when it cannot tell.
func (t Tree) RecoverUpdate(ctx context.Context) (*op.Updated, error) {
	p, began := t.progress()
	if !began {
		return nil, errNotBegun("update")
	}
	tip, err := t.Kept(ctx)
	if err != nil || tip != p.From && tip != p.To {
		return unknown[op.Updated](t, err)
	}
	if err := t.finishRewrite(ctx, p); err != nil {
		return unknown[op.Updated](t, err)
	}
	conflicts, err := t.recordUpdate(ctx, tip, p)
	if err != nil {
		return unknown[op.Updated](t, err)
	}
	return &op.Updated{ID: t.Session, From: p.Branch, Commit: p.Merging, Conflicts: pathList(conflicts)}, nil
}
