package operations

import (
	"cmp"
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/budget"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// registerLimits serves the operations on budgets, holds and guards, and on whether a Project takes work.
func (h handlers) registerLimits(r *registry.Registry, budgets *budget.Service) {
	type change struct {
		op.BudgetSetInput
		scope budget.Scope
	}
	r.Staged(op.BudgetSet, registry.Stages[op.BudgetSetInput, change, op.Budget]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.BudgetSetInput) (change, error) {
			scope, err := h.findScope(ctx, caller, in.BudgetTarget)
			return change{in, scope}, err
		},
		Apply: func(c *journal.Change, _ admission.Principal, wanted change) (op.Budget, error) {
			shown, err := budgets.Set(c, wanted.scope, wanted.Caps, wanted.Release)
			if err == nil && wanted.scope.Kind == budget.SessionScope { // mail may have waited for it
				h.sessions.Notify(c, session.Get(c.Tx, wanted.scope.ID))
			}
			return shown, err
		},
	})
	r.Staged(op.BudgetRemove, registry.Stages[op.BudgetTarget, budget.Scope, op.Budget]{
		Prepare: h.findScope,
		Apply: func(c *journal.Change, _ admission.Principal, scope budget.Scope) (op.Budget, error) {
			return budget.Remove(c, scope)
		},
	})
	h.registerState(r, op.ProjectDrain, op.ProjectDraining)
	h.registerState(r, op.ProjectArchive, op.ProjectArchived)
	h.registerState(r, op.ProjectRestore, op.ProjectActive)
	h.registerHolds(r)
	h.registerGuard(r)
}

func (h handlers) findScope(ctx context.Context, caller admission.Principal, target op.BudgetTarget) (budget.Scope, error) {
	scope := budget.Scope{Kind: budget.NodeScope, Per: cmp.Or(target.Per, op.Daily)}
	switch {
	case target.Agent != "":
		return h.Store.Read(ctx, func(tx *store.Tx) (budget.Scope, error) {
			name, err := agent.Name(tx, target.Agent)
			return budget.Scope{Kind: budget.AgentScope, ID: name, Name: name, Per: scope.Per}, err
		})
	case target.HoldTarget == op.HoldTarget{}:
		return scope, nil
	case target.Session != "":
		scope.Per = ""
	}
	found, err := h.findHoldTarget(ctx, caller, target.HoldTarget)
	scope.Kind, scope.ID, scope.Name = found.Kind, found.Target, found.Name
	return scope, err
}

func (h handlers) registerState(r *registry.Registry, o op.Op[op.ProjectRef, op.Project], state op.ProjectState) {
	r.Staged(o, registry.Stages[op.ProjectRef, op.Project, op.Project]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.ProjectRef) (op.Project, error) {
			return h.project(ctx, caller, in.Project)
		},
		Apply: func(c *journal.Change, _ admission.Principal, p op.Project) (op.Project, error) {
			if state != op.ProjectArchived {
				return project.SetState(c, p, state), nil
			}
			session.RetireUsing(c.Tx, p.ID)
			return project.SetState(c, p, state), session.CheckIdle(c.Tx, p)
		},
	})
}

func (h handlers) registerHolds(r *registry.Registry) {
	r.Staged(op.HoldAdd, registry.Stages[op.HoldAddInput, op.Hold, op.Hold]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.HoldAddInput) (op.Hold, error) {
			hold, err := h.findHoldTarget(ctx, caller, in.HoldTarget)
			hold.Reason = in.Reason
			return hold, err
		},
		Apply: func(c *journal.Change, _ admission.Principal, hold op.Hold) (op.Hold, error) {
			return h.sessions.AddHold(c, hold), nil
		},
	})
	r.Staged(op.HoldRelease, registry.Stages[op.HoldTarget, op.Hold, op.Hold]{
		Prepare: h.findHoldTarget,
		Apply: func(c *journal.Change, _ admission.Principal, hold op.Hold) (op.Hold, error) {
			return h.sessions.ReleaseHold(c, hold)
		},
	})
}

func (h handlers) findHoldTarget(ctx context.Context, caller admission.Principal, target op.HoldTarget) (op.Hold, error) {
	if target.Project != "" {
		p, err := h.project(ctx, caller, target.Project)
		return op.Hold{Target: p.ID, Kind: "project", Name: p.Name}, err
	}
	return h.Store.Read(ctx, func(tx *store.Tx) (op.Hold, error) {
		if target.Connection != "" {
			account, err := connection.Resolve(tx, op.ConnectionRef{Connection: target.Connection})
			return op.Hold{Target: account.ID, Kind: "connection", Name: account.Name}, err
		}
		head, err := session.Resolve(tx, caller, target.Session)
		return op.Hold{Target: head.ID, Kind: "session", Name: head.Short()}, err
	})
}

func (h handlers) registerGuard(r *registry.Registry) {
	type change struct {
		op.GuardChanges
		project op.Project
	}
	r.Staged(op.ProjectGuard, registry.Stages[op.ProjectGuardInput, change, op.Project]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.ProjectGuardInput) (change, error) {
			wanted, err := h.identifyRef(ctx, caller, in.Project)
			return change{in.GuardChanges, wanted}, err
		},
		Propose: func(tx *store.Tx, _ admission.Principal, c change) (admission.Proposal, error) {
			_, err := extension.PlacementNamed(tx, c.Placement)
			return project.ProposeGuard(tx, c.project, c.GuardChanges), err
		},
		Apply: func(c *journal.Change, _ admission.Principal, wanted change) (op.Project, error) {
			registered, err := addProject(c, wanted.project)
			c.Wake(session.Queue) // Tasks may have waited for room
			return project.SetGuard(c, registered, wanted.GuardChanges), err
		},
	})
}
