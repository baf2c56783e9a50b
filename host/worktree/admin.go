package worktree

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// sessionMarker is a file in the admin folder of each Session's worktree. It holds the worktree's path.
const sessionMarker = "maia"

// adminGit sees the worktree's HEAD and index, with an empty folder in place of its files.
func (t Tree) adminGit() git {
	empty := t.private("empty")
	return git{dir: empty, env: []string{"GIT_DIR=" + t.admin(), "GIT_WORK_TREE=" + empty}}
}

// register writes the admin folder of a linked worktree, as gitrepository-layout describes it.
// `git worktree add` would choose the folder's name itself, and fails when it meets another that is half made.
func (t Tree) register(ctx context.Context) error {
	if err := errors.Join(os.RemoveAll(t.admin()), os.MkdirAll(t.admin(), 0o777)); err != nil {
		return err
	}
	reftable := exists(filepath.Join(t.Repo.GitDir, "reftable"))
	head := t.Branch
	if reftable {
		head = ".invalid"
	}
	// The lock keeps a prune away meanwhile, and git ignores the folder until it has a gitdir.
	for _, file := range [][2]string{
		{"locked", "initializing"}, {"commondir", "../.."}, {"HEAD", "ref: " + heads + head}, {sessionMarker, t.Path},
	} {
		if err := os.WriteFile(t.admin(file[0]), []byte(file[1]+"\n"), 0o666); err != nil {
			return err
		}
	}
	if reftable {
		if err := os.Mkdir(t.admin("reftable"), 0o777); err != nil {
			return err
		}
		if err := t.adminGit().do(ctx, "symbolic-ref", "HEAD", heads+t.Branch); err != nil {
			return err
		}
	}
	if err := errors.Join(t.repairLink(), writeFile(t.admin("gitdir"), filepath.Join(t.Path, ".git")+"\n")); err != nil {
		return err
	}
	return os.Remove(t.admin("locked"))
}

func (t Tree) link() string { return "gitdir: " + t.admin() + "\n" }

// open returns the worktree's files. No link that an agent made leads out of them.
func (t Tree) open() (*os.Root, error) {
	parent, err := os.OpenRoot(filepath.Dir(t.Path))
	if err == nil {
		defer parent.Close()
		if name := filepath.Base(t.Path); isFolder(parent.Lstat(name)) {
			return parent.OpenRoot(name)
		}
	}
	return nil, op.Errorf(op.NotFound, "there is no worktree at %s", t.Path).Next("run `maia session resume %s`", t.short())
}

// repairLink restores the worktree's .git file. Maia never follows it, but the user's own git does.
func (t Tree) repairLink() error {
	root, err := t.open()
	if err != nil {
		return err
	}
	defer root.Close()
	if file, err := openUntrusted(root, ".git"); err == nil {
		defer file.Close()
		if content, _ := io.ReadAll(io.LimitReader(file, 8192)); string(content) == t.link() {
			return nil
		}
	}
	if err := removeIn(root, ".git"); err != nil {
		return err
	}
	file, err := root.OpenFile(".git", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(t.link())
	return errors.Join(err, file.Close())
}

// setIndex makes the index that the agent and the user see match a commit, with the given unmerged entries.
func (t Tree) setIndex(ctx context.Context, commit string, unmerged ...string) error {
	before, missing := os.Stat(t.admin("index"))
	if err := t.adminGit().do(ctx, "read-tree", "--reset", "-i", "--no-sparse-checkout", commit); err != nil {
		return err
	}
	if len(unmerged) > 0 {
		var input []string
		for _, entry := range unmerged {
			input = append(input, "0 "+strings.Repeat("0", len(commit))+"\t"+entryPath(entry))
		}
		if err := t.adminGit().input(joinRecords(append(input, unmerged...))).do(ctx, "update-index", "-z", "--index-info"); err != nil {
			return err
		}
	}
	if missing != nil {
		return nil
	}
	// Git saw no files just now, so a later time would vouch for entries that it did not check.
	return os.Chtimes(t.admin("index"), before.ModTime(), before.ModTime())
}

// entryPath returns the path in a line of ls-tree or ls-files.
func entryPath(entry string) string {
	_, path, _ := strings.Cut(entry, "\t")
	return path
}

// setMerging records the commit that the worktree is merging, or none, where git itself would.
func (t Tree) setMerging(commit string) error {
	if commit == "" {
		return unlessMissing(os.Remove(t.admin("MERGE_HEAD")))
	}
	return writeFile(t.admin("MERGE_HEAD"), commit+"\n")
}

// adminFolders returns the admin folder of each of the repository's worktrees.
func (r Repo) adminFolders() []string {
	folders := []string{r.GitDir}
	entries, _ := os.ReadDir(filepath.Join(r.GitDir, "worktrees"))
	for _, entry := range entries {
		folders = append(folders, filepath.Join(r.GitDir, "worktrees", entry.Name()))
	}
	return folders
}

// isSessionWorktree reports whether an agent has had this checkout, judging by nothing within it.
func (r Repo) isSessionWorktree(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && dir != r.Root && slices.ContainsFunc(r.adminFolders(), func(folder string) bool {
		path, _ := readOptional(filepath.Join(folder, sessionMarker))
		marked, err := os.Stat(strings.TrimSuffix(path, "\n"))
		return err == nil && os.SameFile(info, marked)
	})
}
