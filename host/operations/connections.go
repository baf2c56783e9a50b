package operations

import (
	"cmp"
	"context"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/sdk/op"
)

type connectionUpdate struct {
	ref     op.ConnectionRef
	terms   op.ConnectionSettings
	changes connection.Connection
}

func (h handlers) registerConnections(r *registry.Registry) {
	r.Staged(op.ConnectionAdd, registry.Stages[op.ConnectionAddInput, connectionUpdate, op.Connection]{
		Prepare: func(ctx context.Context, _ admission.Principal, in op.ConnectionAddInput) (connectionUpdate, error) {
			prepared, err := h.prepareConnection(ctx, in)
			return connectionUpdate{terms: in.ConnectionSettings, changes: prepared}, err
		},
		Discard: func(unused connectionUpdate) { h.Secrets.Delete(unused.changes.Secret) },
		Apply: func(c *journal.Change, _ admission.Principal, u connectionUpdate) (op.Connection, error) {
			added, err := connection.Add(c, u.changes)
			return connection.Describe(c.Tx, connection.SetTerms(c.Tx, added, u.terms)), err
		},
	})
	r.Staged(op.ConnectionUpdate, registry.Stages[op.ConnectionUpdateInput, connectionUpdate, op.Connection]{
		Prepare: func(ctx context.Context, _ admission.Principal, in op.ConnectionUpdateInput) (connectionUpdate, error) {
			changes, err := h.saveSettings(ctx, connection.Connection{}, in.ConnectionSettings)
			return connectionUpdate{in.ConnectionRef, in.ConnectionSettings, changes}, err
		},
		Discard: func(unused connectionUpdate) { h.Secrets.Delete(unused.changes.Secret) },
		Apply: func(c *journal.Change, _ admission.Principal, u connectionUpdate) (op.Connection, error) {
			old, err := connection.Resolve(c.Tx, u.ref)
			if err != nil {
				return op.Connection{}, err
			}
			updated, err := connection.Update(c, old, u.changes)
			session.RetireUsing(c.Tx, old.ID)
			h.dropReplacedKey(c, old, updated)
			return connection.Describe(c.Tx, connection.SetTerms(c.Tx, updated, u.terms)), err
		},
	})

	r.Staged(op.ConnectionRemove, registry.Stages[op.ConnectionRef, op.ConnectionRef, op.Connection]{
		Prepare: registry.AsGiven[op.ConnectionRef],
		Propose: func(tx *store.Tx, _ admission.Principal, ref op.ConnectionRef) (admission.Proposal, error) {
			old, err := removable(tx, ref)
			return admission.Proposal{
				Summary: "Remove the Connection " + old.Name + ", and any key that Maia keeps for it.",
				Details: []op.Detail{{Label: "executor", Value: old.Executor}, {Label: "account", Value: old.Gateway + old.Login}},
				Binds:   []string{old.ID, strconv.FormatInt(old.Revision, 10)},
			}, err
		},
		Apply: func(c *journal.Change, _ admission.Principal, ref op.ConnectionRef) (op.Connection, error) {
			old, err := removable(c.Tx, ref)
			if err != nil {
				return op.Connection{}, err
			}
			removed := connection.Remove(c, old.ID)
			h.dropReplacedKey(c, old, removed)
			return connection.Describe(c.Tx, removed), nil
		},
	})
}

func (h handlers) prepareConnection(ctx context.Context, in op.ConnectionAddInput) (prepared connection.Connection, err error) {
	manifest, err := h.Executors.Find(in.Executor)
	if err != nil {
		return prepared, err
	}
	prepared.Name, prepared.Executor, prepared.Command, prepared.Env = in.Name, manifest.Name, in.Command, in.Env
	if !manifest.AgentInConnection && len(in.Command)+len(in.Env) > 0 {
		return prepared, op.Errorf(op.Invalid, "%s knows its own program, so it takes no command or env", manifest.Name).Next("leave them out")
	}
	if _, err := h.Executors.AgentOf(prepared); err != nil {
		return prepared, err
	}
	if other, err := h.Executors.Find(in.Name); err == nil && other.Name != manifest.Name {
		return prepared, op.Errorf(op.Conflict, "%s is the name of another executor", in.Name).Next("choose another name")
	}
	if in.Gateway == "" {
		prepared.Login = machine.LoginFolder(manifest, in.Surroundings)
		if err := cmp.Or(machine.CheckLogin(manifest, prepared.Login), checkExposure(manifest, in.ExposeLogin)); err != nil {
			return prepared, err
		}
	}
	return h.saveSettings(ctx, prepared, in.ConnectionSettings)
}

// saveSettings puts the key in the secret store, so that only its name goes on to the transaction.
func (h handlers) saveSettings(ctx context.Context, saved connection.Connection, settings op.ConnectionSettings) (_ connection.Connection, err error) {
	saved.Model, saved.Default = settings.Model, settings.Default
	if settings.Gateway != "" {
		if saved.Gateway, err = op.GatewayURL(settings.Gateway); err != nil {
			return saved, err
		}
	}
	h.Mask.Add(settings.Key)
	saved.Secret, err = h.Secrets.Put(ctx, settings.Key)
	return saved, err
}

func (h handlers) dropReplacedKey(c *journal.Change, old, current connection.Connection) {
	if old.Secret != current.Secret {
		c.After(func() { h.Secrets.Delete(old.Secret) })
	}
}

func removable(tx *store.Tx, ref op.ConnectionRef) (connection.Connection, error) {
	found, err := connection.Resolve(tx, ref)
	if err != nil {
		return found, err
	}
	return found, session.CheckUnused(tx, found.ID)
}
