package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// Guarded returns the paths that a snapshot's unmerged work changes and that protects names, with a digest of what they
// become. Both are empty when there are none.
func (t Tree) Guarded(ctx context.Context, snapshot string, protects func(path string) bool) (paths []string, digest string, err error) {
	defer typed(&err)
	start, err := t.start(ctx, snapshot)
	if err != nil {
		return nil, "", err
	}
	changes, err := t.Repo.git().changes(ctx, start, snapshot)
	hash := sha256.New()
	for _, change := range changes {
		if protects(change.path) {
			fmt.Fprintf(hash, "%s %s %s\x00", change.newMode, change.newID, change.path)
			paths, digest = append(paths, printable(change.path)), fmt.Sprintf("%x", hash.Sum(nil))
		}
	}
	return paths, digest, err
}
