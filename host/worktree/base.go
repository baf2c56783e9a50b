package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Base is where a new Session starts.
type Base struct {
	Commit string
	// Name is the ref that was asked for, else the current branch, else "HEAD".
	Name string
	// Target is the local branch that a merge goes into by default, or "".
	Target string
	// Dirty says that the checkout has uncommitted changes, untracked files included.
	// It is always set for a Session's worktree, whose files are not read here.
	Dirty bool
	// DirtyTree is a tree of the checkout's files, when they were asked for and are dirty. No ref holds it.
	DirtyTree string
}

// Base resolves ref, or HEAD when that is "". It changes no ref, index or file.
func (c Checkout) Base(ctx context.Context, ref string, includeDirty bool) (base Base, err error) {
	defer typed(&err)
	hostile := c.isSessionWorktree(c.Dir)
	if hostile && includeDirty {
		return Base{}, op.Errorf(op.Invalid, "%s is a Session's worktree, so its uncommitted changes cannot be carried", c.Dir).
			Next("run it again without --include-dirty, or from %s", c.Root)
	}
	head, changes, err := c.head(ctx, hostile, includeDirty)
	if err != nil {
		return Base{}, err
	}
	base = head
	if ref != "" && ref != "HEAD" {
		if base, err = c.named(ctx, ref, head); err != nil {
			return Base{}, err
		}
	}
	switch {
	case base.Commit == "":
		return Base{}, op.Errorf(op.Invalid, "the repository at %s has no commit yet", c.Dir).
			Next("make one: `git add -A && git commit -m Start`")
	case includeDirty && base.Commit != head.Commit:
		return Base{}, op.Errorf(op.Invalid, "uncommitted changes belong to HEAD, so they cannot be carried to %s", ref).
			Next("leave out --include-dirty or --base")
	case includeDirty && base.Dirty:
		base.DirtyTree, err = c.dirtyTree(ctx, stagingFor(changes))
	}
	return base, err
}

func (c Checkout) git() git { return git{dir: c.Dir} }

func (c Checkout) head(ctx context.Context, hostile, everyFile bool) (Base, []statusEntry, error) {
	if hostile {
		ids, err := c.git().resolve(ctx, "HEAD")
		if err != nil {
			return Base{}, nil, err
		}
		branch, err := c.git().currentBranch(ctx)
		return Base{Commit: ids[0], Name: cmp.Or(branch, "HEAD"), Target: branch, Dirty: true}, nil, err
	}
	untracked := "--untracked-files=normal"
	if everyFile {
		untracked = "--untracked-files=all"
	}
	out, err := c.git().run(ctx, append(strings.Fields(statusArguments), untracked, "--branch", "--no-ahead-behind")...)
	changes, headers := parseStatus(out)
	head := Base{Commit: objectID().FindString(headers["branch.oid"]), Name: "HEAD", Dirty: len(changes) > 0}
	if branch := headers["branch.head"]; branch != "(detached)" {
		head.Name, head.Target = branch, branch
	}
	return head, changes, err
}

func (c Checkout) named(ctx context.Context, ref string, head Base) (Base, error) {
	unknown := op.Errorf(op.Invalid, "%q is not a branch, tag or commit in %s", ref, c.Dir).
		Next("list the branches with `git branch --all`")
	if strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, "\x00\r\n") {
		return Base{}, unknown
	}
	branch := strings.TrimPrefix(ref, heads)
	// Git dies on some names, such as @{upstream} where there is none.
	ids, err := c.git().resolve(ctx, ref+"^{commit}", heads+branch)
	switch {
	case err != nil && !op.Is(err, op.Failed):
		return Base{}, err
	case ids[1] != "" && !notABranchName().MatchString(branch):
		return Base{Commit: ids[1], Name: branch, Target: branch, Dirty: head.Dirty}, nil
	case ids[0] != "":
		return Base{Commit: ids[0], Name: ref, Target: head.Target, Dirty: head.Dirty}, nil
	}
	return Base{}, unknown
}

// dirtyTree stages the changes in a copy of the user's index.
func (c Checkout) dirtyTree(ctx context.Context, changes staging) (string, error) {
	index, err := c.git().line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp("", "maia-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	scratch := filepath.Join(folder, "index")
	if err := copyFile(index, scratch); err != nil {
		return "", err
	}
	g := c.git().with("GIT_INDEX_FILE=" + scratch)
	if err := g.input(joinRecords(changes.removed)).do(ctx, strings.Fields(stageRemoved)...); err != nil {
		return "", err
	}
	if err := g.input(joinRecords(changes.changed)).do(ctx, strings.Fields(stageChanged)...); err != nil {
		return "", err
	}
	return g.line(ctx, "write-tree")
}
