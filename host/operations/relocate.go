package operations

import (
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

func (h handlers) registerRelocate(r *registry.Registry) {
	r.Staged(op.ProjectRelocate, registry.Stages[op.ProjectRelocateInput, op.Project, op.Project]{
		Prepare: h.planRelocation,
		Apply: func(c *journal.Change, _ admission.Principal, wanted op.Project) (op.Project, error) {
			if other, taken := project.At(c.Tx, wanted.Path, wanted.GitDir); taken && other.ID != wanted.ID {
				return other, op.Errorf(op.Conflict, "%s is already the Project %q", other.Path, other.Name).Next("name another folder")
			}
			if err := session.CheckIdle(c.Tx, wanted); err != nil {
				return wanted, err
			}
			return addProject(c, wanted)
		},
	})
}

// planRelocation refuses a repository that lacks the Sessions' work, as a fresh clone does.
func (h handlers) planRelocation(ctx context.Context, caller admission.Principal, in op.ProjectRelocateInput) (op.Project, error) {
	p, err := h.project(ctx, caller, in.Project)
	if err != nil {
		return p, err
	}
	checkout, err := h.checkout(ctx, caller, in.Path)
	if err != nil {
		return p, err
	}
	latest, err := h.Store.Read(ctx, func(tx *store.Tx) (string, error) { return session.LatestWorked(tx, p.ID), nil })
	if err != nil {
		return p, err
	}
	if has, err := checkout.Knows(ctx, latest); err != nil {
		return p, err
	} else if latest != "" && !has {
		return p, op.Errorf(op.Conflict, "%s lacks the work of Session %s, so it is not this Project's repository as it now is", checkout.Root, op.ShortID(latest)).
			Next("move or copy the whole repository there, or register that one with `maia project add`")
	}
	p.Path, p.GitDir = checkout.Root, checkout.GitDir
	return p, nil
}
