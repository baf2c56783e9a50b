package operations

import (
	"context"
	"encoding/json/v2"
	"errors"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/logfile"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// registerRemoval serves the two ways to remove a worktree. An archive also closes the Session.
func (h handlers) registerRemoval(r *registry.Registry) {
	recordArchive := func(c *journal.Change, head session.Head, kept op.Kept) {
		h.sessions.RecordArchive(c, head, kept.Commit)
	}
	archive := h.removal(op.SessionArchive.Spec, "Commit the Session's work to its branch, and remove its worktree with the files that git ignores.")
	archive.Settle, archive.Recovered = settle(recordArchive), recovered(recordArchive)
	archive.Perform = func(ctx context.Context, l landing) (op.Kept, error) {
		kept, err := h.unloadAndRemove(ctx, l)
		if err == nil {
			h.dropConversation(l.work.ID)
		}
		return kept, err
	}
	archive.Reconcile = func(ctx context.Context, id string, note []byte) (*op.Kept, error) {
		kept, err := h.finishRemoval(ctx, id, note)
		if err == nil {
			h.dropConversation(id)
		}
		return kept, err
	}
	archive.Granted = func(_ *store.Tx, caller admission.Principal, _ landing) (string, error) {
		return "the admission of " + caller.Actor, nil
	}
	r.Staged(op.SessionArchive, archive)

	shelve := h.removal(op.SessionShelve.Spec, "Commit the Session's work to its branch, and remove its worktree and cache until it is next used.")
	shelve.Prepare = func(ctx context.Context, caller admission.Principal, in op.SessionArchiveInput) (landing, error) {
		l, err := h.planRemoval(ctx, caller, in)
		if err == nil && l.orphaned {
			err = op.Errorf(op.NotFound, "the Session's repository is gone, so its work cannot be saved").Next("close it with `maia session archive %s`", l.work.Short())
		}
		return l, err
	}
	shelve.Settle = settleShelving
	shelve.Recovered = recovered(func(c *journal.Change, head session.Head, kept op.Kept) { session.EndShelving(c, head, kept.Commit) })
	r.Staged(op.SessionShelve, shelve)
}

func settleShelving(c *journal.Change, l landing, kept *op.Kept) {
	var commit string
	if kept != nil {
		commit = kept.Commit
	}
	session.EndShelving(c, l.work.Head, commit)
}

func (h handlers) removal(effect *op.Spec, summary string) registry.Stages[op.SessionArchiveInput, landing, op.Kept] {
	return registry.Stages[op.SessionArchiveInput, landing, op.Kept]{
		Prepare: h.planRemoval,
		Propose: func(_ *store.Tx, _ admission.Principal, l landing) (admission.Proposal, error) {
			return h.proposeRemoval(l, summary), nil
		},
		Begin: func(c *journal.Change, caller admission.Principal, l landing) error {
			session.Retire(c.Tx, l.work.Head)
			return claim(effect)(c, caller, l)
		},
		Perform:   h.unloadAndRemove,
		Note:      func(l landing) []byte { return store.Encode(l.ignored) },
		Reconcile: h.finishRemoval,
	}
}

// unloadAndRemove has the agent go first, so that nothing writes to the worktree after it is saved.
func (h handlers) unloadAndRemove(ctx context.Context, l landing) (op.Kept, error) {
	if _, err := h.sessions.AwaitUnloaded(ctx, l.work.ID); err != nil {
		return op.Kept{}, err
	}
	return onTree(h, h.remove)(ctx, l)
}

// dropConversation removes what only a resume on a worker could use.
func (h handlers) dropConversation(id string) {
	_ = durable.RemoveAll(h.Home.Session(id).Conversation()) // the Session is archived either way, and a purge tries again
}

func (h handlers) planRemoval(ctx context.Context, caller admission.Principal, in op.SessionArchiveInput) (landing, error) {
	tree, l, err := h.holdQuiet(ctx, caller, in.SessionTarget, in.Surroundings)
	if err != nil {
		return l, err
	}
	defer tree.release()
	if l.work.State == op.Archived {
		return l, op.Errorf(op.Conflict, "the Session is archived already").Next("its work is on the branch %s", l.work.Branch)
	}
	if l.orphaned = tree.Repo.Gone(); !l.orphaned {
		_, l.ignored, err = h.surveyIgnored(ctx, tree.Tree, l.work)
	}
	return l, err
}

// surveyIgnored tells a Tree which ignored files are copies, and lists what a removal does with each.
func (h handlers) surveyIgnored(ctx context.Context, tree worktree.Tree, work session.Work) (worktree.Tree, op.Ignored, error) {
	config, err := h.Config(ctx, work.Project)
	if err != nil {
		return tree, op.Ignored{}, err
	}
	tree.Copies = config.Copy
	ignored, err := tree.Ignored(ctx)
	return tree, ignored, err
}

func (h handlers) proposeRemoval(l landing, summary string) admission.Proposal {
	if l.orphaned {
		summary = "Close the Session. Its repository is gone, so its files stay where they are."
	}
	details := []op.Detail{
		{Label: "session", Value: l.work.Title},
		{Label: "branch", Value: l.work.Branch},
		{Label: "worktree", Value: h.Home.Session(l.work.ID).Worktree()},
	}
	if saved := l.ignored.Saved; saved.Count > 0 {
		details = append(details, op.Detail{Label: "saved copies", Value: saved.String()})
	}
	if dropped := l.ignored.Dropped; dropped.Count > 0 {
		details = append(details, op.Detail{Label: "ignored, to delete", Value: dropped.String()})
	}
	return admission.Proposal{
		Summary: summary, Details: details,
		Binds: []string{l.work.ID, strconv.FormatInt(l.work.Revision, 10), l.ignored.Dropped.String()},
	}
}

// remove saves the work, and then deletes the worktree, the private cache and the executor's log.
func (h handlers) remove(ctx context.Context, tree worktree.Tree, l landing) (kept op.Kept, err error) {
	kept = op.Kept{ID: l.work.ID, Branch: l.work.Branch}
	if l.orphaned {
		kept.Files = tree.Path
		return kept, nil
	}
	if tree, kept.Ignored, err = h.surveyIgnored(ctx, tree, l.work); err != nil {
		return kept, err
	}
	if kept.Commit, err = tree.Archive(ctx, l.merge.Message); err != nil {
		return kept, err
	}
	folders := h.Home.Session(l.work.ID)
	_ = errors.Join(durable.RemoveAll(folders.Cache()), logfile.File{Path: folders.Log()}.Remove()) // the worktree is gone either way, and `maia gc` shows what is left
	return kept, nil
}

// finishRemoval is a Reconcile stage. Deleting begins only after all is saved, so one that has begun is safe to finish.
func (h handlers) finishRemoval(ctx context.Context, id string, note []byte) (*op.Kept, error) {
	work, err := h.workOf(ctx, id)
	if err != nil {
		return nil, err
	}
	tree, l := h.History(work), newLanding(work, op.Surroundings{})
	if tree.HasFiles() {
		return nil, op.Errorf(op.Failed, "the Node stopped before it removed anything").Next("run the command again, with no command ID or a new one")
	}
	kept, err := h.remove(ctx, tree, l)
	if len(note) > 0 {
		err = errors.Join(err, json.Unmarshal(note, &kept.Ignored))
	}
	return &kept, err
}
