package worktree

import (
	"cmp"
	"context"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// branchState is what the repository holds for a Session.
type branchState struct {
	// kept is "" until the Session has made its branch.
	kept string
	// tip is "" when the Session's branch does not exist, and when the branch of that name is foreign.
	tip     string
	foreign bool
	// uncommitted is a snapshot of work on top of the branch, and merging its second parent.
	uncommitted, merging string
}

func (t Tree) lastTip(s branchState) string { return cmp.Or(s.tip, s.kept, t.Base) }

// Kept returns the commit that holds the Session's committed work: the tip of its branch, or the last one it had.
func (t Tree) Kept(ctx context.Context) (commit string, err error) {
	defer typed(&err)
	state, err := t.branchState(ctx)
	return t.lastTip(state), err
}

func (t Tree) branchState(ctx context.Context) (branchState, error) {
	snapshot := t.ref(snapshotRef)
	ids, err := t.Repo.git().resolve(ctx, t.ref(keptRef), heads+t.Branch, snapshot, snapshot+"^1", snapshot+"^2")
	state := branchState{kept: ids[0], tip: ids[1]}
	if err == nil && state.tip != "" {
		if state.foreign = state.kept == ""; !state.foreign {
			state.foreign, err = t.branchWasRemade(ctx)
		}
	}
	if state.foreign {
		state.tip = ""
	}
	if ids[3] == t.lastTip(state) {
		state.uncommitted, state.merging = ids[2], ids[4]
	}
	return state, err
}

// branchWasRemade reports whether someone else made a branch of this name after the Session's was deleted.
func (t Tree) branchWasRemade(ctx context.Context) (bool, error) {
	out, err := t.Repo.git().line(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", heads+t.Branch, "--")
	oldest := out[strings.LastIndex(out, "\n")+1:]
	return hasAnyPrefix(oldest, "branch: Created", "maia: start ") && oldest != "maia: start "+t.Session, err
}

// claim makes the Session's branch, unless the Session has it already. A foreign one is left alone.
func (t Tree) claim(ctx context.Context) (branchState, error) {
	g := t.Repo.git()
	first := branchState{kept: t.Base, tip: t.Base}
	var create []string
	if t.DirtyTree != "" {
		var err error
		if first.uncommitted, err = g.internalCommit(ctx, t.DirtyTree, t.Base); err != nil {
			return first, err
		}
		create = []string{
			instruction("update", t.ref(carriedRef), first.uncommitted), instruction("update", t.ref(snapshotRef), first.uncommitted),
			instruction("update", t.ref(startRef), first.uncommitted),
		}
	}
	create = append(create, t.nextStartsAt(cmp.Or(first.uncommitted, t.Base)))
	// The proof of ownership comes before the branch, in case the machine stops between the two.
	create = append(create, instruction("create", t.ref(keptRef), t.Base), instruction("create", heads+t.Branch, t.Base))
	refused := g.updateRefs(ctx, "start "+t.Session, create...)
	if refused == nil {
		return first, nil
	}
	state, err := t.branchState(ctx)
	switch {
	case err != nil || state.foreign || state.tip != "":
		return state, err
	case state.kept == "":
		_, blocked := t.Repo.Branches(ctx, t.Branch)
		return state, cmp.Or(blocked, refused)
	}
	state.tip = state.kept
	return state, g.updateRefs(ctx, "start "+t.Session, instruction("create", heads+t.Branch, state.tip))
}

func (t Tree) foreignBranch() error {
	return op.Errorf(op.Conflict, "a branch %s exists that this Session did not make", t.Branch).
		Next("rename it: `git branch -m %s %s-old`", t.Branch, t.Branch)
}
