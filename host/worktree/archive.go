package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/maiaos/maia/sdk/op"
)

// Archive commits the Session's work to its branch, then removes the worktree with its ignored files.
// Those that are changed copies are saved first, and the next checkout has them again.
// It removes nothing while there is work that the branch cannot hold.
func (t Tree) Archive(ctx context.Context, message string) (commit string, err error) {
	defer typed(&err)
	snapshot, err := t.finalSnapshot(ctx)
	if err != nil {
		return "", err
	}
	if commit, err = t.save(ctx, snapshot, message); err != nil {
		return "", err
	}
	if err := t.saveCopies(ctx); err != nil {
		return "", err
	}
	if err := t.discardFiles(); err != nil {
		return "", err
	}
	return commit, errors.Join(os.RemoveAll(t.admin()), t.discardViews())
}

// discardViews removes what the next checkout makes again, each note before what it describes.
func (t Tree) discardViews() error {
	err := unlessMissing(os.Truncate(t.private(settingsNote), 0)) // an empty one still says that there has been a checkout
	for _, name := range []string{"files.stamp", "refs.stamp", "link", viewFolder, jailFolder, quarantineFolder} {
		err = errors.Join(err, remove(t.private(name)))
	}
	return err
}

// Current returns a commit of the work as it stands. It does not bring back a worktree that Archive removed.
func (t Tree) Current(ctx context.Context) (snapshot string, err error) {
	defer typed(&err)
	if exists(t.private(disposableMarker)) && !exists(t.Path) {
		state, err := t.branchState(ctx)
		return cmp.Or(state.uncommitted, t.lastTip(state)), err
	}
	if err := t.Ensure(ctx); err != nil {
		return "", err
	}
	return t.Snapshot(ctx)
}

// finalSnapshot returns the work to save, or "" when the branch has it all.
func (t Tree) finalSnapshot(ctx context.Context) (string, error) {
	if !t.HasFiles() {
		state, err := t.branchState(ctx)
		if err == nil && state.kept == "" && !state.foreign || state.uncommitted != "" {
			state, err = t.claim(ctx)
		}
		if state.foreign && state.uncommitted != "" {
			return "", t.foreignBranch()
		}
		return state.uncommitted, err
	}
	if err := t.Ensure(ctx); err != nil {
		return "", err
	}
	snapshot, err := t.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	root, err := t.open()
	if err != nil {
		return "", err
	}
	defer root.Close()
	unsaved, err := t.unsaved(ctx, root, t.Repo, "", snapshot)
	if len(unsaved) > 0 {
		return "", op.Errorf(op.Conflict, "the branch cannot keep a nested repository or an edit in a submodule: %s", naming(unsaved)).
			Next("move or remove them in %s, then archive again", t.Path)
	}
	return snapshot, err
}

func (t Tree) save(ctx context.Context, snapshot, message string) (string, error) {
	if snapshot == "" {
		return t.Kept(ctx)
	}
	uncommitted, err := t.locateWork(ctx, snapshot)
	if err != nil {
		return "", err
	}
	by, err := t.Repo.userOrMaia(ctx)
	if err != nil {
		return "", err
	}
	commit, err := t.commitWork(ctx, by, uncommitted, message)
	if err != nil {
		return "", err
	}
	return commit, t.Repo.git().updateRefs(ctx, "archive", instruction("update", t.ref(keptRef), commit),
		instruction("delete", t.ref(snapshotRef)), instruction("delete", t.ref(carriedRef)))
}
