package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
)

// Export makes a folder hold the files of a commit (HEAD when ref is empty), with no git data, and returns the commit.
// Nobody else may write the folder. private keeps its index, so that only what has changed is written.
func (r Repo) Export(ctx context.Context, ref, folder, private string) (commit string, err error) {
	defer typed(&err)
	if commit, err = r.git().line(ctx, "rev-parse", "--verify", "--end-of-options", cmp.Or(ref, "HEAD")+"^{commit}"); err != nil {
		return "", err
	}
	index := filepath.Join(private, "index")
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.MkdirAll(private, 0o700), remove(index+".lock")); err != nil {
		return "", err
	}
	g := r.git().with("GIT_INDEX_FILE="+index, "GIT_WORK_TREE="+folder)
	g.dir = folder
	return commit, g.do(ctx, "read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", commit)
}
