package operations

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// landing is the plan of a merge, an update or an archive.
type landing struct {
	work     session.Work
	merge    worktree.Merge // for an update, Into is the branch that it reads
	diff     op.Diff
	orphaned bool // the repository is gone
	caller   op.Surroundings
}

func (h handlers) registerLanding(r *registry.Registry) {
	registry.Staged(r, op.SessionMerge, registry.Stages[op.SessionMergeInput, landing, op.Merged]{
		Prepare: h.planMerge,
		Propose: proposeMerge,
		Begin:   claim(op.SessionMerge.Spec),
		Perform: onTree(h, func(ctx context.Context, tree worktree.Tree, l landing) (op.Merged, error) {
			merged, err := tree.Merge(ctx, l.merge)
			merged.ID = l.work.ID
			return merged, err
		}),
		Settle: func(c *journal.Change, l landing, merged *op.Merged) {
			if merged != nil && merged.Landed {
				session.RecordMerge(c, l.work.Head, merged.Commit)
			}
			session.Release(c, l.work.Head)
		},
	})

	registry.Staged(r, op.SessionUpdate, registry.Stages[op.SessionUpdateInput, landing, op.Updated]{
		Prepare: h.planUpdate,
		Begin:   claim(op.SessionUpdate.Spec),
		Perform: onTree(h, func(ctx context.Context, tree worktree.Tree, l landing) (op.Updated, error) {
			if err := tree.Ensure(ctx); err != nil {
				return op.Updated{}, err
			}
			updated, err := tree.Update(ctx, l.merge.Into, l.merge.Message)
			updated.ID = l.work.ID
			return updated, err
		}),
		Settle: func(c *journal.Change, l landing, updated *op.Updated) {
			if updated != nil && !updated.UpToDate {
				c.Emit("session.updated", l.work.ID, updated.Commit)
			}
			session.Release(c, l.work.Head)
		},
	})

	registry.Staged(r, op.SessionArchive, registry.Stages[op.SessionArchiveInput, landing, op.Kept]{
		Prepare: h.planArchive,
		Propose: h.proposeArchive,
		Begin: func(c *journal.Change, caller admission.Principal, l landing) error {
			session.Retire(c.Tx, l.work.Head)
			return claim(op.SessionArchive.Spec)(c, caller, l)
		},
		Perform: h.archive,
		Settle: func(c *journal.Change, l landing, kept *op.Kept) {
			if kept != nil {
				h.sessions.RecordArchive(c, l.work.Head, kept.Commit)
			}
			session.Release(c, l.work.Head)
		},
	})
}

// claim admits an effect only if the Session is as it was when the effect was planned.
func claim(effect *op.Spec) func(*journal.Change, admission.Principal, landing) error {
	return func(c *journal.Change, _ admission.Principal, l landing) error {
		head := session.Get(c.Tx, l.work.ID)
		return cmp.Or(session.Claim(c, head, effect.Name), store.CheckRevision(head.ID, l.work.Revision, head.Revision))
	}
}

func onTree[Out any](h handlers, act func(context.Context, worktree.Tree, landing) (Out, error)) func(context.Context, landing) (Out, error) {
	return func(ctx context.Context, l landing) (out Out, err error) {
		tree, release, err := h.Tree(ctx, l.work)
		if err != nil {
			return out, err
		}
		defer release()
		return act(worktree.As(ctx, l.caller), tree, l)
	}
}

// holdQuiet takes the worktree of a Session that is at rest, and starts the plan of what to do with it.
func (h handlers) holdQuiet(ctx context.Context, caller admission.Principal, target op.SessionTarget, shell op.Surroundings) (held, landing, error) {
	tree, err := h.hold(ctx, caller, target)
	if err != nil {
		return tree, landing{}, err
	}
	if err = tree.work.CheckQuiet(); err != nil {
		tree.release()
	}
	work := tree.work
	return tree, landing{work: work, caller: shell, merge: worktree.Merge{Into: work.Target, Message: cmp.Or(work.Title, work.Branch)}}, err
}

func errNoTarget(flag string) error {
	return op.Errorf(op.Invalid, "the Session did not start from a branch").Next("name one with %s BRANCH", flag)
}

func (h handlers) planMerge(ctx context.Context, caller admission.Principal, in op.SessionMergeInput) (landing, error) {
	tree, l, err := h.holdQuiet(ctx, caller, in.SessionTarget, in.Surroundings)
	if err != nil {
		return l, err
	}
	defer tree.release()
	l.merge = worktree.Merge{Into: cmp.Or(in.Into, l.merge.Into), Message: cmp.Or(in.Message, l.merge.Message), Squash: in.Squash}
	if l.merge.Into == "" {
		return l, errNoTarget("--into")
	}
	if l.merge.Snapshot, err = tree.current(ctx); err != nil {
		return l, err
	}
	l.diff, err = tree.PlanMerge(worktree.As(ctx, l.caller), l.merge)
	return l, err
}

func proposeMerge(_ *store.Tx, _ admission.Principal, l landing) (admission.Proposal, error) {
	verb := "Merge"
	if l.merge.Squash {
		verb = "Squash"
	}
	return admission.Proposal{
		Summary: fmt.Sprintf("%s %s into %s.", verb, l.work.Branch, l.merge.Into),
		Details: []op.Detail{
			{Label: "repository", Value: l.work.Root},
			{Label: "message", Value: l.merge.Message},
			{Label: "changes", Value: l.diff.Summary()},
		},
		// The target's tip is left out: another merge may land first, and this work is still what was shown.
		Binds: []string{l.work.ID, strconv.FormatInt(l.work.Revision, 10), l.merge.Snapshot, l.merge.Into},
	}, nil
}

func (h handlers) planUpdate(ctx context.Context, caller admission.Principal, in op.SessionUpdateInput) (landing, error) {
	tree, l, err := h.holdQuiet(ctx, caller, in.SessionTarget, in.Surroundings)
	if err != nil {
		return l, err
	}
	tree.release()
	if l.merge.Into = cmp.Or(in.From, l.merge.Into); l.merge.Into == "" {
		return l, errNoTarget("--from")
	}
	return l, l.work.CheckOpen()
}

func (h handlers) planArchive(ctx context.Context, caller admission.Principal, in op.SessionArchiveInput) (landing, error) {
	tree, l, err := h.holdQuiet(ctx, caller, in.SessionTarget, in.Surroundings)
	if err != nil {
		return l, err
	}
	tree.release()
	if l.orphaned = tree.Repo.Gone(); l.work.State == op.Archived {
		return l, op.Errorf(op.Conflict, "the Session is archived already").Next("its work is on the branch %s", l.work.Branch)
	}
	return l, nil
}

func (h handlers) proposeArchive(_ *store.Tx, _ admission.Principal, l landing) (admission.Proposal, error) {
	summary := "Commit the Session's work to its branch, and remove its worktree with the files that git ignores."
	if l.orphaned {
		summary = "Close the Session. Its repository is gone, so its files stay where they are."
	}
	return admission.Proposal{
		Summary: summary,
		Details: []op.Detail{
			{Label: "session", Value: l.work.Title},
			{Label: "branch", Value: l.work.Branch},
			{Label: "worktree", Value: h.Home.Session(l.work.ID).Worktree()},
		},
		Binds: []string{l.work.ID, strconv.FormatInt(l.work.Revision, 10)},
	}, nil
}

// archive waits for the agent to be gone first, so that nothing writes to the worktree after it is saved.
func (h handlers) archive(ctx context.Context, l landing) (op.Kept, error) {
	if _, err := h.sessions.AwaitUnloaded(ctx, l.work.ID); err != nil {
		return op.Kept{}, err
	}
	return onTree(h, func(ctx context.Context, tree worktree.Tree, l landing) (op.Kept, error) {
		if l.orphaned {
			return op.Kept{ID: l.work.ID, Branch: l.work.Branch, Files: tree.Path}, nil
		}
		commit, err := tree.Archive(ctx, l.merge.Message)
		return op.Kept{ID: l.work.ID, Branch: l.work.Branch, Commit: commit}, err
	})(ctx, l)
}
