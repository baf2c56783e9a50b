package worktree

import (
	"context"
	"strconv"
)

// SessionBytes returns the space of the objects that only Sessions' branches hold, and that only their snapshots do.
func (r Repo) SessionBytes(ctx context.Context) (branches, snapshots int64, err error) {
	measure := func(revisions ...string) (int64, error) {
		out, err := r.git().line(ctx, append([]string{"rev-list", "--objects", "--disk-usage", "--missing=allow-any"}, revisions...)...)
		if err != nil {
			return 0, err
		}
		return strconv.ParseInt(out, 10, 64)
	}
	if branches, err = measure("--branches=maia/*", "--not", "--exclude=maia/*", "--branches", "--tags", "--remotes"); err != nil {
		return 0, 0, err
	}
	snapshots, err = measure("--glob=refs/maia/*", "--not", "--branches", "--tags", "--remotes")
	return branches, snapshots, err
}
