package worktree

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// overlap returns the user's dirty, untracked and ignored files that going from one commit to another would disturb.
func (c Checkout) overlap(ctx context.Context, from, to string) (paths []string, err error) {
	changes, err := c.git().changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	out, err := c.git().run(ctx, append(strings.Fields(statusArguments), "--untracked-files=no")...)
	if err != nil {
		return nil, err
	}
	incoming := make(map[string]change, len(changes))
	for _, change := range changes {
		incoming[change.path] = change
	}
	dirty, _ := parseStatus(out)
	settled := map[string]bool{}
	for _, entry := range dirty {
		change, touched := incoming[entry.path]
		switch {
		case touched && entry.unstaged == '.' && entry.indexID == change.newID && entry.indexMode == change.newMode:
			settled[entry.path] = true // as a merge leaves it that was cut short
		case entry.staged == '.' && entry.indexMode == gitlinkMode:
		case touched, entry.staged == 'U':
			paths = append(paths, entry.path)
		}
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	untracked, err := obstacles(root, slices.DeleteFunc(changes, func(c change) bool { return settled[c.path] }))
	return append(paths, untracked...), err
}

// obstacles returns the untracked files that are where changes put new ones. Git would overwrite the ignored ones.
func obstacles(root *os.Root, changes []change) (paths []string, err error) {
	leaving := map[string]bool{}
	for _, change := range changes {
		leaving[change.path] = change.kind == op.Deleted
	}
	for _, change := range changes {
		replacesSubmodule := change.oldMode == gitlinkMode && change.newMode != gitlinkMode && change.kind == op.Modified
		if change.kind != op.Added && !replacesSubmodule {
			continue
		}
		// What is in the way is at the path itself, or is a file where one of its folders belongs.
		first := change.path
		for !isRealFolder(root, path.Dir(first)) {
			first = path.Dir(first)
		}
		err := walk(root, first, func(name string, info fs.FileInfo) error {
			if !info.IsDir() && !leaving[name] {
				paths = append(paths, name)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}
