package operations

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/logfile"
	"github.com/maiaos/maia/sdk/op"
)

type purging struct {
	target op.SessionTarget
	result op.Purged
}

func (h handlers) registerPurge(r *registry.Registry) {
	r.Staged(op.SessionPurge, registry.Stages[op.SessionTarget, *purging, op.Purged]{
		Prepare: func(_ context.Context, _ admission.Principal, in op.SessionTarget) (*purging, error) {
			return &purging{target: in}, nil
		},
		Propose: func(tx *store.Tx, caller admission.Principal, p *purging) (admission.Proposal, error) {
			head, err := session.Target(tx, caller, p.target)
			return admission.Proposal{
				Summary: "Remove the Session's title, prompts, replies and output from the database, for good. Its trace and digests stay.",
				Details: []op.Detail{
					{Label: "session", Value: head.Title},
					{Label: "not removed", Value: "its branch and worktree, backups, and the agent's own history"},
				},
				Binds: []string{head.ID, strconv.FormatInt(head.Revision, 10)},
			}, cmp.Or(err, head.CheckQuiet())
		},
		Begin: func(c *journal.Change, caller admission.Principal, p *purging) error {
			head, err := session.Target(c.Tx, caller, p.target)
			if err == nil {
				session.Retire(c.Tx, head) // its spool may hold the last reports
				p.result = op.Purged{ID: head.ID, Turns: h.sessions.Purge(c, head)}
			}
			return err
		},
		Perform: func(ctx context.Context, p *purging) (op.Purged, error) { return p.result, h.scrub(ctx, p.result.ID) },
		// The rows went with the intent, so a new Node only has to finish with the files.
		Reconcile: func(ctx context.Context, subject string, _ []byte) (*op.Purged, error) {
			return &op.Purged{ID: subject}, h.scrubFiles(ctx, subject)
		},
	})
}

func (h handlers) scrub(ctx context.Context, id string) error {
	if _, err := h.sessions.AwaitUnloaded(ctx, id); err != nil {
		return err
	}
	return h.scrubFiles(ctx, id)
}

func (h handlers) scrubFiles(ctx context.Context, id string) error {
	folders := h.Home.Session(id)
	_, err := h.DropUnusedBlobs(ctx)
	if err = errors.Join(err, os.RemoveAll(folders.Attachments()), logfile.File{Path: folders.Log()}.Remove(), os.RemoveAll(folders.Conversation()), h.Store.Scrub(ctx)); err != nil {
		return op.Errorf(op.Failed, "the content is gone from the tables, but may remain on the disk: %v", err).Next("free some space, and purge it again")
	}
	return nil
}
