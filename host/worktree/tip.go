package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Tip is Base for work that nobody watches start, and so nobody is told of uncommitted changes. It reads a branch
// that has a file of its own with no run of git, which would take longer than the rest of a launch.
func (r Repo) Tip(ctx context.Context, ref string) (Base, error) {
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(r.GitDir, name)) // git finds it, or says what is wrong
		return strings.TrimSpace(string(content))
	}
	branch := ref
	if ref == "" {
		branch = strings.TrimPrefix(read("HEAD"), "ref: "+heads)
	}
	if !notABranchName().MatchString(branch) && branch != "HEAD" {
		if commit := objectID().FindString(read(heads + branch)); commit != "" {
			return Base{Commit: commit, Name: branch, Target: branch}, nil
		}
	}
	checkout, err := Discover(ctx, r.Root)
	if err != nil {
		return Base{}, err
	}
	return checkout.Base(ctx, ref, false)
}
