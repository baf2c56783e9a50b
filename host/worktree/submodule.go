package worktree

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// submodule is a gitlink. Its folder holds plain files and no repository, so git leaves the gitlink as it is.
type submodule struct {
	// path is relative to the worktree.
	path, commit string
}

// contents returns the folders and the submodules of a commit that is checked out at prefix.
func (r Repo) contents(ctx context.Context, prefix, commit string) (folders []string, submodules []submodule, err error) {
	out, err := r.git().run(ctx, "ls-tree", "-r", "-d", "-z", "--full-tree", commit)
	for _, entry := range records(out) {
		name := path.Join(prefix, entryPath(entry))
		folders = append(folders, name)
		if strings.HasPrefix(entry, gitlinkMode) {
			submodules = append(submodules, submodule{name, strings.Fields(entry)[2]})
		}
	}
	return folders, submodules, err
}

// localClone returns the submodule's repository in the user's checkout, if that has the commit.
func (t Tree) localClone(ctx context.Context, s submodule) (Repo, bool) {
	root := filepath.Join(t.Repo.Root, s.path)
	if !exists(filepath.Join(root, ".git")) {
		return Repo{}, false
	}
	out, err := Repo{root, filepath.Join(root, ".git")}.git().
		line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", s.commit+"^{tree}")
	gitDir, _, _ := strings.Cut(out, "\n")
	return Repo{root, gitDir}, err == nil
}

func (t Tree) openSubmoduleJail(s submodule, clone Repo) (jail, error) {
	j, err := t.openJail(s.commit)
	j.dir, j.gitDir, j.lfsStore = filepath.Join(t.Path, s.path), clone.GitDir, filepath.Join(clone.GitDir, "lfs", "objects")
	return j, err
}

// fillSubmodules copies files into each empty submodule folder, from the user's clone of it.
// One that cannot be filled without the network stays empty, as in a new clone.
func (t Tree) fillSubmodules(ctx context.Context, repo Repo, prefix, commit string) error {
	root, err := t.open()
	if err != nil {
		return err
	}
	defer root.Close()
	_, submodules, err := repo.contents(ctx, prefix, commit)
	for _, s := range submodules {
		if names, err := list(root, s.path); err != nil || len(names) > 0 {
			continue
		}
		clone, found := t.localClone(ctx, s)
		if !found {
			continue
		}
		j, err := t.openSubmoduleJail(s, clone)
		if err != nil {
			return err
		}
		if j.checkOut(ctx, s.commit) == nil {
			err = t.fillSubmodules(ctx, clone, s.path, s.commit)
		} else {
			err = emptyFolder(root, s.path)
		}
		j.close()
		if err != nil {
			return err
		}
	}
	return errors.Join(err, ctx.Err())
}

func emptyFolder(root *os.Root, name string) error {
	return errors.Join(removeIn(root, name), root.Mkdir(name, 0o777))
}

// emptySubmodules clears the folders of the submodules that changes move or remove, unless that would lose anything.
func (t Tree) emptySubmodules(ctx context.Context, root *os.Root, changes []change) error {
	for _, change := range changes {
		// One that the user has set up by hand is theirs to update, as it is after `git merge`.
		if change.oldMode != gitlinkMode || holdsRepository(root, change.path) {
			continue
		}
		unsaved, err := t.unsavedInSubmodule(ctx, root, submodule{change.path, change.oldID})
		if err != nil {
			return err
		}
		if len(unsaved) > 0 {
			return op.Errorf(op.Conflict, "the update replaces a submodule that has edits: %s", naming(unsaved)).
				Next("move or remove them in %s, then update again", t.Path)
		}
		if err := emptyFolder(root, change.path); err != nil {
			return err
		}
	}
	return nil
}

func holdsRepository(root *os.Root, folder string) bool {
	_, err := root.Lstat(path.Join(folder, ".git"))
	return err == nil
}

// unsaved returns what a commit cannot hold, of the files at prefix: nested repositories, and edits within submodules.
func (t Tree) unsaved(ctx context.Context, root *os.Root, repo Repo, prefix, commit string) (paths []string, err error) {
	folders, submodules, err := repo.contents(ctx, prefix, commit)
	for _, folder := range folders {
		if holdsRepository(root, folder) {
			paths = append(paths, path.Join(folder, ".git"))
		}
	}
	for _, s := range submodules {
		if slices.Contains(paths, path.Join(s.path, ".git")) {
			continue
		}
		edits, err := t.unsavedInSubmodule(ctx, root, s)
		if err != nil {
			return nil, err
		}
		paths = append(paths, edits...)
	}
	return paths, err
}

func (t Tree) unsavedInSubmodule(ctx context.Context, root *os.Root, s submodule) ([]string, error) {
	if names, err := list(root, s.path); len(names) == 0 {
		return nil, unlessMissing(err)
	}
	clone, found := t.localClone(ctx, s)
	if !found {
		return []string{s.path + "/"}, nil
	}
	j, err := t.openSubmoduleJail(s, clone)
	if err != nil {
		return nil, err
	}
	defer j.close()
	entries, err := j.listChanges(ctx, script{text: restartIndex})
	if err != nil {
		return nil, err
	}
	paths, err := t.unsaved(ctx, root, clone, s.path, s.commit)
	for _, entry := range entries {
		if entry.unstaged != 'D' {
			paths = append(paths, path.Join(s.path, entry.path))
		}
	}
	return paths, err
}
