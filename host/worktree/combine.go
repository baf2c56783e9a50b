package worktree

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// side is a local branch to merge into or from.
type side struct{ name, tip string }

// otherSide resolves a branch name, which is the Session's target when empty. flag is the option that sets it.
func (t Tree) otherSide(ctx context.Context, name, flag string) (side, error) {
	name = strings.TrimPrefix(cmp.Or(name, t.Target), heads)
	switch name {
	case "":
		return side{}, op.Errorf(op.Invalid, "this Session did not start from a branch").Next("name one with %s BRANCH", flag)
	case t.Branch:
		return side{}, op.Errorf(op.Invalid, "%s is the Session's own branch", name).Next("name another with %s BRANCH", flag)
	}
	if !notABranchName().MatchString(name) {
		if ids, err := t.Repo.git().resolve(ctx, heads+name); err != nil || ids[0] != "" {
			return side{name, ids[0]}, err
		}
	}
	return side{}, op.Errorf(op.Invalid, "there is no local branch %q", name).
		Next("list them with `git branch`, and name one with %s BRANCH", flag)
}

// combination is the result of merging two commits, away from any checkout.
type combination struct {
	// tree has markers in the text files that conflict.
	tree  string
	clean bool
	// unmerged are the index entries of the files that conflict.
	unmerged []string
}

func (c combination) conflicts() (paths []string) {
	for _, entry := range c.unmerged {
		paths = append(paths, entryPath(entry))
	}
	return paths
}

func (g git) mergeTrees(ctx context.Context, ours, theirs string) (combination, error) {
	result, err := g.try(ctx, "merge-tree", "--write-tree", "--no-messages", "-z", ours, theirs)
	if err != nil {
		return combination{}, err
	}
	fields := records(result.out)
	if len(fields) == 0 || result.exit != 0 && result.exit != 1 {
		return combination{}, g.failure("merge-tree", result)
	}
	return combination{tree: fields[0], clean: result.exit == 0, unmerged: fields[1:]}, nil
}

// combine merges a branch with the Session's work. Work that was squashed into the branch counts as merged.
func (t Tree) combine(ctx context.Context, work string, other side) (combination, error) {
	g := t.Repo.git()
	squashed, err := t.squashedWork(ctx, work, other.tip)
	if err != nil {
		return combination{}, err
	}
	if len(squashed) > 0 {
		if other.tip, err = g.internalCommit(ctx, other.tip+"^{tree}", append(squashed, other.tip)...); err != nil {
			return combination{}, err
		}
	}
	return g.mergeTrees(ctx, label(t.Branch, work), label(other.name, other.tip))
}

// label names an exact commit, in the form of `git describe`, so that conflict markers show its branch.
func label(branch, commit string) string { return fmt.Sprintf("%s-0-g%.16s", branch, commit) }

// markerPattern matches only markers with such a label, so a file may quote other ones.
const markerPattern = `^(<{7,}|>{7,}) .*-0-g[0-9a-f]{16}`

// unresolved returns the files that have markers from Update in work, and differ from since.
func (t Tree) unresolved(ctx context.Context, since, work string) ([]string, error) {
	g := t.Repo.git()
	changes, err := g.changes(ctx, since, work, "--text", "-G"+markerPattern)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	// Those are also the files that lost a marker.
	args := []string{"grep", "--no-color", "--text", "-lzE", markerPattern, work, "--"}
	for _, change := range changes {
		args = append(args, ":(literal)"+change.path)
	}
	out, _, err := g.ask(ctx, args...)
	paths := records(out)
	for i := range paths {
		paths[i] = strings.TrimPrefix(paths[i], work+":")
	}
	return paths, err
}

func (t Tree) refuseUnresolved(ctx context.Context, since, work string) error {
	paths, err := t.unresolved(ctx, since, work)
	if len(paths) > 0 {
		return op.Errorf(op.Conflict, "conflict markers are left in %s", naming(paths)).
			Next(`have the agent resolve them: maia session send %s "Resolve the conflict markers"`, t.short())
	}
	return err
}

// Unresolved returns the files of a snapshot that still have markers from Update.
func (t Tree) Unresolved(ctx context.Context, snapshot string) (_ []string, err error) {
	defer typed(&err)
	paths, err := t.unresolved(ctx, t.Base, snapshot)
	if len(paths) == 0 {
		return nil, err
	}
	return pathList(paths), err
}
