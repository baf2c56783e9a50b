package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// disposableMarker is in Private while the worktree is being made or removed. Only then may its files be deleted.
const disposableMarker = "disposable"

// HasFiles reports whether the worktree may hold work. It is false once a removal has begun.
func (t Tree) HasFiles() bool {
	return isFolder(os.Lstat(t.Path)) && !exists(t.private(disposableMarker))
}

func (t Tree) isReady() bool {
	return t.HasFiles() && exists(t.admin("index")) && exists(t.private("empty"))
}

// Ensure makes the Session's branch and worktree, finishes making them, or brings them back. It runs no hook.
func (t Tree) Ensure(ctx context.Context) (err error) {
	if t.isReady() {
		return nil
	}
	defer typed(&err)
	if err := errors.Join(os.MkdirAll(t.private("empty"), 0o700), os.MkdirAll(filepath.Dir(t.Path), 0o700)); err != nil {
		return err
	}
	// A checkout that an earlier Node started may still be running. It holds this lock, as its standard input.
	lock, err := os.Open(t.private("empty"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil || t.isReady() {
		return err
	}
	keepFiles := t.HasFiles() && os.Remove(t.Path) != nil // which removes only an empty folder
	if keepFiles {
		if state, err := t.branchState(ctx); err != nil || state.kept == "" {
			return cmp.Or[error](err, op.Errorf(op.Conflict, "%s has files, but %s has no record of this Session", t.Path, t.Repo.Root).
				Next("move that folder away, then run `maia session resume %s`", t.short()))
		}
	}
	state, err := t.claim(ctx)
	switch {
	case err != nil:
		return err
	case state.foreign:
		return t.foreignBranch()
	case keepFiles:
		return t.relink(ctx, state)
	}
	return t.checkOut(ctx, state, lock)
}

// relink gives a worktree the admin folder that it lost, to a prune for instance.
func (t Tree) relink(ctx context.Context, state branchState) error {
	if err := t.register(ctx); err != nil {
		return err
	}
	return errors.Join(t.setMerging(state.merging), t.setIndex(ctx, state.tip))
}

func (t Tree) checkOut(ctx context.Context, state branchState, lock *os.File) error {
	// Only an earlier checkout has left settings, and only after one can the branch be in use.
	if exists(t.private(settingsNote)) {
		if err := t.refuseBranchInUse(ctx); err != nil {
			return err
		}
	}
	if err := t.discardFiles(); err != nil {
		return err
	}
	if err := os.Mkdir(t.Path, 0o777); err != nil {
		return err
	}
	if err := t.register(ctx); err != nil {
		return err
	}
	content := cmp.Or(state.uncommitted, state.tip)
	write := func() error { return t.writeConfined(ctx, state.tip, content) }
	if untouched, err := t.isUntouched(ctx, state); err != nil {
		return err
	} else if untouched {
		write = func() error { return t.writeFirst(ctx, content, lock) }
		if t.Writing != nil {
			t.Writing()
		}
	}
	if err := errors.Join(write(), t.setMerging(state.merging)); err != nil {
		return err
	}
	if exists(filepath.Join(t.Path, ".gitmodules")) {
		if err := t.fillSubmodules(ctx, t.Repo, "", content); err != nil {
			return err
		}
	}
	return t.restoreCopies(t.keepFiles)
}

func (t Tree) refuseBranchInUse(ctx context.Context) error {
	if err := os.RemoveAll(t.admin()); err != nil {
		return err
	}
	folders, err := t.Repo.checkoutsOf(ctx, t.Branch)
	if len(folders) > 0 {
		return op.Errorf(op.Conflict, "the Session's branch %s is checked out in %s", t.Branch, folders[0]).
			Next("switch that checkout to another branch with `git switch`")
	}
	return err
}

// isUntouched reports whether all that is to be checked out came from the user.
func (t Tree) isUntouched(ctx context.Context, state branchState) (bool, error) {
	if state.tip != t.Base || state.uncommitted == "" {
		return state.tip == t.Base, nil
	}
	ids, err := t.Repo.git().resolve(ctx, state.uncommitted+"^{tree}")
	return ids[0] == t.DirtyTree && !t.Inherited, err
}

// writeFirst checks out the user's own content as their git would, with their filters and their network.
func (t Tree) writeFirst(ctx context.Context, content string, lock *os.File) error {
	g := git{dir: t.Path, env: []string{"GIT_DIR=" + t.admin(), "GIT_WORK_TREE=" + t.Path}, stdin: lock}
	read := make(chan error, 1)
	var current settings
	go func() { // a launch needs both next
		var err error
		current, err = t.refreshSettings(ctx)
		read <- cmp.Or(err, t.refreshRefs(ctx))
	}()
	// The index records each file's owner. If confined git saw another, it would read every file again.
	g.process = sandbox.SameOwners()
	write := []string{"read-tree", "--reset", "-u", "--no-sparse-checkout", content}
	err := g.do(ctx, write...)
	if err != nil && g.process != nil { // root may need its privileges, or be refused a namespace
		g.process = nil
		err = g.do(ctx, write...)
	}
	if err := cmp.Or(err, <-read); err != nil {
		return err
	}
	if err := settleFiltered(ctx, g, current.Filters); err != nil {
		return err
	}
	if err := copyFile(t.admin("index"), t.private(cachedIndex)); err != nil || content == t.Base {
		return err
	}
	return t.setIndex(ctx, t.Base)
}

// settleFiltered backdates the filtered files that git has just written. Git reads a file again when it is as new as
// the index, and that would need the filter, which may not run in a sandbox, for files that nobody changed.
func settleFiltered(ctx context.Context, g git, filters []string) error {
	if len(filters) == 0 {
		return nil
	}
	args := []string{"ls-files", "-z", "--"}
	for _, name := range filters {
		args = append(args, ":(attr:filter="+name+")")
	}
	past := time.Now().Add(-3 * time.Second)
	out, err := g.run(ctx, args...)
	if err != nil || out == "" {
		return err
	}
	for _, name := range records(out) {
		path := filepath.Join(g.dir, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(past) {
			if err := os.Chtimes(path, past, past); err != nil {
				return err
			}
		}
	}
	return g.do(ctx, "update-index", "-q", "--refresh")
}

// writeConfined checks out an agent's work, which may include the script of a filter.
func (t Tree) writeConfined(ctx context.Context, tip, content string) error {
	if _, err := t.refreshSettings(ctx); err != nil {
		return err
	}
	j, err := t.openJail(content)
	if err != nil {
		return err
	}
	defer j.close()
	if err := j.checkOut(ctx, content); err != nil {
		return err
	}
	return errors.Join(j.keepIndex(), t.setIndex(ctx, tip))
}

// discardFiles removes the worktree, and all that describes its files.
func (t Tree) discardFiles() error {
	if err := writeFile(t.private(disposableMarker), ""); err != nil {
		return err
	}
	return errors.Join(remove(t.Path), remove(t.private(snapshotNote)), remove(t.private(cachedIndex)), remove(t.private(preparedNote)))
}

// keepFiles is durable, since a marker that came back after a power cut would condemn an agent's work.
func (t Tree) keepFiles() error {
	folder, err := os.Open(t.Private)
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(t.private(disposableMarker)), folder.Sync(), folder.Close())
}
