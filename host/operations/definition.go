package operations

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// applyAgent fills an input from the Agent that it names. What the definition fixes, the input cannot change.
func (h handlers) applyAgent(ctx context.Context, in *op.SessionCreateInput, origin *session.Origin) error {
	if origin.Role = in.Role; in.Agent == "" {
		return nil
	}
	v, err := store.Read(ctx, h.Store, func(tx *store.Tx) (agent.Version, error) { return agent.Startable(tx, in.Agent) })
	fix := func(name string, given *string, defined string) {
		if *given != "" && defined != "" && !strings.EqualFold(*given, defined) {
			err = cmp.Or[error](err, op.Errorf(op.Invalid, "the Agent %s has the %s %s", v.Name, name, defined).Next("leave out the %s, or the Agent", name))
		}
		*given = cmp.Or(defined, *given)
	}
	fix("executor", &in.Executor, v.Executor)
	fix("connection", &in.Connection, v.Connection)
	fix("model", &in.Model, v.Model)
	fix("effort", (*string)(&in.Effort), string(v.Effort))
	fix("role", (*string)(&origin.Role), cmp.Or(string(v.Role), string(op.Worker)))
	in.ReadOnly = in.ReadOnly || v.ReadOnly
	origin.Agent, origin.AgentName, origin.Children, origin.MaxChildren = v.Seq, fmt.Sprintf("%s@%d", v.Name, v.Version), v.Children, v.MaxChildren
	if v.Home {
		origin.Home, in.Title = v.ID, v.Name
	}
	if err == nil && in.HostAuthority {
		return op.Errorf(op.Invalid, "an Agent runs in a sandbox").Next("leave out --host-authority, or the Agent")
	}
	return err
}

// checkDefinition refuses an executor or a Connection that does not exist.
func (h handlers) checkDefinition(tx *store.Tx, d op.AgentDefinition) error {
	if d.Connection != "" {
		if _, err := connection.Resolve(tx, op.ConnectionRef{Connection: d.Connection}); err != nil {
			return err
		}
	}
	_, unknown := h.Executors.Find(d.Executor)
	if _, unnamed := connection.Resolve(tx, op.ConnectionRef{Connection: d.Executor}); d.Executor == "" || unnamed == nil {
		return nil
	}
	return unknown
}
