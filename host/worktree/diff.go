package worktree

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// diffArguments fix all that the user's configuration could change.
var diffArguments = []string{
	"diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=none", "--indent-heuristic",
	"--find-renames", "-l1000",
}

// Diff compares a snapshot with where its unmerged work starts.
func (t Tree) Diff(ctx context.Context, snapshot string) (_ op.Diff, err error) {
	defer typed(&err)
	start, err := t.start(ctx, snapshot)
	if err != nil {
		return op.Diff{}, err
	}
	return t.Repo.git().diff(ctx, start, snapshot)
}

// Patch writes Diff as a patch that `git apply` takes. With skipBinary it only names binary files.
func (t Tree) Patch(ctx context.Context, snapshot string, skipBinary bool, w io.Writer) (err error) {
	defer typed(&err)
	start, err := t.start(ctx, snapshot)
	if err != nil {
		return err
	}
	args := slices.Concat(diffArguments, []string{"--patch"})
	if !skipBinary {
		args = append(args, "--binary")
	}
	g := t.Repo.git()
	g.stdout = w
	return g.do(ctx, append(args, start, snapshot, "--")...)
}

func (g git) diff(ctx context.Context, from, to string) (op.Diff, error) {
	out, err := g.run(ctx, slices.Concat(diffArguments, []string{"-z", "--raw", "--numstat", from, to, "--"})...)
	if err != nil {
		return op.Diff{}, err
	}
	changes, counts := parseRaw(records(out))
	diff := op.Diff{Base: from, Snapshot: to, Files: make([]op.FileChange, len(changes))}
	for i, change := range changes {
		file := op.FileChange{Path: printable(change.path), From: printable(change.from), Change: change.kind}
		fields := strings.SplitN(counts[0], "\t", 3)
		file.Binary = fields[0] == "-"
		file.Additions, _ = strconv.Atoi(fields[0])
		file.Deletions, _ = strconv.Atoi(fields[1])
		counts = counts[1:]
		if change.kind == op.Renamed {
			counts = counts[2:]
		}
		diff.Files[i] = file
		diff.Additions += file.Additions
		diff.Deletions += file.Deletions
	}
	return diff, nil
}

// change is one entry of git's raw diff format.
type change struct {
	kind                           op.ChangeKind
	path, from                     string
	oldMode, newMode, oldID, newID string
}

// changes lists the paths that differ, with no renames.
func (g git) changes(ctx context.Context, from, to string, filters ...string) ([]change, error) {
	out, err := g.run(ctx, slices.Concat(diffArguments, filters, []string{"--no-renames", "-z", "--raw", from, to, "--"})...)
	if err != nil {
		return nil, err
	}
	changes, _ := parseRaw(records(out))
	return changes, nil
}

func parseRaw(fields []string) (changes []change, rest []string) {
	for len(fields) > 1 && fields[0][0] == ':' {
		header := strings.Fields(fields[0][1:])
		c := change{kind: op.Modified, path: fields[1], oldMode: header[0], newMode: header[1], oldID: header[2], newID: header[3]}
		fields = fields[2:]
		switch header[4][0] {
		case 'A':
			c.kind = op.Added
		case 'D':
			c.kind = op.Deleted
		case 'R':
			c.kind, c.from, c.path, fields = op.Renamed, c.path, fields[0], fields[1:]
		}
		changes = append(changes, c)
	}
	return changes, fields
}
