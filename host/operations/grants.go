package operations

import (
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/sdk/op"
)

// granting is a change of whom some Connections serve.
type granting struct {
	op.Audience
	project  op.Project
	accounts []op.ConnectionRef
}

func (h handlers) registerGrants(r *registry.Registry) {
	one := func(o op.Op[op.ConnectionGrantInput, op.Connection], apply func(*journal.Change, string, connection.Connection) error) {
		r.Staged(o, registry.Stages[op.ConnectionGrantInput, granting, op.Connection]{
			Prepare: func(ctx context.Context, caller admission.Principal, in op.ConnectionGrantInput) (granting, error) {
				return h.planGrant(ctx, caller, in.Audience, in.ConnectionRef)
			},
			Apply: func(c *journal.Change, _ admission.Principal, g granting) (op.Connection, error) {
				audience, accounts, err := g.resolve(c)
				if err != nil {
					return op.Connection{}, err
				}
				err = apply(c, audience, accounts[0])
				return connection.Describe(c.Tx, accounts[0]), err
			},
		})
	}
	one(op.ConnectionRevoke, connection.Revoke)
	one(op.ConnectionGrant, func(c *journal.Change, audience string, account connection.Connection) error {
		connection.Grant(c, audience, account.ID)
		return nil
	})
	r.Staged(op.ConnectionPool, registry.Stages[op.ConnectionPoolInput, granting, op.Page[op.Connection]]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.ConnectionPoolInput) (granting, error) {
			g, err := h.planGrant(ctx, caller, in.Audience)
			for _, name := range in.Connections {
				g.accounts = append(g.accounts, op.ConnectionRef{Connection: name})
			}
			return g, err
		},
		Apply: func(c *journal.Change, _ admission.Principal, g granting) (page op.Page[op.Connection], _ error) {
			audience, accounts, err := g.resolve(c)
			if err != nil {
				return page, err
			}
			connection.Pool(c, audience, accounts)
			for _, account := range accounts {
				page.Items = append(page.Items, connection.Describe(c.Tx, account))
			}
			return page, nil
		},
	})
	r.Command(op.ConnectionResume, func(c *journal.Change, _ admission.Principal, in op.ConnectionRef) (op.Connection, error) {
		account, err := connection.Resolve(c.Tx, in)
		resume(c, account.ID)
		return connection.Describe(c.Tx, connection.Get(c.Tx, account.ID)), err
	})
}

// resume also retires the account's agents, which have read the login that was refused.
func resume(c *journal.Change, id string) {
	connection.Resume(c, id)
	session.RetireUsing(c.Tx, id)
}

func (h handlers) planGrant(ctx context.Context, caller admission.Principal, audience op.Audience, accounts ...op.ConnectionRef) (g granting, err error) {
	g = granting{Audience: audience, accounts: accounts}
	if audience.Project != "" {
		g.project, err = h.identifyRef(ctx, caller, audience.Project)
	}
	return g, err
}

func (g granting) resolve(c *journal.Change) (audience string, accounts []connection.Connection, err error) {
	for _, ref := range g.accounts {
		account, err := connection.Resolve(c.Tx, ref)
		if err != nil {
			return "", nil, err
		}
		accounts = append(accounts, account)
	}
	if g.Workspace != "" {
		workspace, err := project.ResolveWorkspace(c.Tx, g.Workspace)
		return workspace.ID, accounts, err
	}
	registered, err := addProject(c, g.project)
	return registered.ID, accounts, err
}
