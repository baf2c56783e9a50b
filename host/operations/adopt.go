package operations

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

type adoption struct {
	creation
	conversation op.Conversation
}

func (h handlers) registerAdoption(r *registry.Registry) {
	r.SlowQuery(op.SessionDiscover, h.discover)
	r.Staged(op.SessionAdopt, registry.Stages[op.SessionAdoptInput, adoption, op.Created]{
		Prepare: h.prepareAdoption,
		Apply: func(c *journal.Change, caller admission.Principal, a adoption) (op.Created, error) {
			created, err := h.create(c, caller, a.creation)
			if err == nil {
				err = session.Adopt(c, created.ID, a.conversation)
			}
			return created, err
		},
	})
}

func (h handlers) discover(ctx context.Context, caller admission.Principal, in op.SessionDiscoverInput) (page op.Page[op.Conversation], _ error) {
	within := "/"
	if !in.All && in.Project != "" {
		checkout, err := h.checkout(ctx, caller, in.Project)
		if err != nil {
			return page, op.AsError(err).Next("run it in a repository, or add --all")
		}
		within = checkout.Dir + "/"
	}
	found, err := h.Conversations(ctx, in.Surroundings)
	skipped, badCursor := store.Position(in.Paging, 0)
	if err := cmp.Or(err, badCursor); err != nil {
		return page, err
	}
	return h.Store.Read(ctx, func(tx *store.Tx) (op.Page[op.Conversation], error) {
		found = slices.DeleteFunc(found, func(c op.Conversation) bool {
			return !strings.HasPrefix(c.Folder+"/", within) || session.CheckUnadopted(tx, c) != nil
		})
		rest := found[min(int(max(skipped, 0)), len(found)):]
		return store.PageOf(in.Paging, rest[:min(len(rest), store.Fetch(in.Paging))], func(c op.Conversation) (op.Conversation, int64) {
			skipped++
			if !in.Titles {
				c.Title = ""
			}
			return c, skipped
		}), nil
	})
}

func (h handlers) prepareAdoption(ctx context.Context, caller admission.Principal, in op.SessionAdoptInput) (a adoption, _ error) {
	found, err := h.Conversations(ctx, in.Surroundings)
	if err != nil {
		return a, err
	}
	found = slices.DeleteFunc(found, func(c op.Conversation) bool { return !strings.HasPrefix(c.Thread, strings.ToLower(in.Thread)) })
	c, err := store.Only(found, "conversation", in.Thread, "maia session discover --all")
	_, taken := h.Store.Read(ctx, func(tx *store.Tx) (op.None, error) { return op.None{}, session.CheckUnadopted(tx, c) })
	if err := cmp.Or(err, taken); err != nil {
		return a, err
	} else if c.Held {
		return a, op.Errorf(op.Conflict, "another client has that conversation open").Next("leave %s there, and try again", c.Executor)
	}
	a.conversation = c
	a.creation, err = h.prepareCreation(ctx, caller, op.SessionCreateInput{
		Project: cmp.Or(in.Project, c.Folder), Title: cmp.Or(in.Title, c.Title), Executor: c.Executor, Connection: in.Connection, IncludeDirty: !in.Clean,
		Placement: op.LocalPlacement, Surroundings: in.Surroundings,
	})
	if err != nil {
		return a, err
	}
	a.accounts = a.accounts[:1] // the one that gets the transcript
	return a, h.Carry(ctx, c, a.accounts[0], in.Surroundings)
}
