package operations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// applyAgent fills an input from the Agent that it names. What the definition fixes, the input cannot change.
func (h handlers) applyAgent(ctx context.Context, in *op.SessionCreateInput, origin *session.Origin) error {
	origin.Role = in.Role
	if in.Agent == "" {
		return nil
	}
	v, err := h.Store.Read(ctx, func(tx *store.Tx) (agent.Version, error) { return agent.Startable(tx, in.Agent) })
	fix := func(name string, given *string, defined string) {
		if *given != "" && defined != "" && !strings.EqualFold(*given, defined) {
			err = cmp.Or[error](err, op.Errorf(op.Invalid, "the Agent %s has the %s %s", v.Name, name, defined).Next("leave out the %s, or the Agent", name))
		}
		*given = cmp.Or(defined, *given)
	}
	fix("executor", &in.Executor, v.Executor)
	fix("connection", &in.Connection, v.Connection)
	fix("model", &in.Model, v.Model)
	fix("placement", &in.Placement, v.Placement)
	fix("effort", (*string)(&in.Effort), string(v.Effort))
	fix("role", (*string)(&origin.Role), cmp.Or(string(v.Role), string(op.Worker)))
	in.ReadOnly, in.Aim = in.ReadOnly || v.ReadOnly, in.Under(v.Aim)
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
	if _, err := extension.PlacementNamed(tx, d.Placement); err != nil {
		return err
	}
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

// openHome gives a prompt to an Agent's home Session. It refuses to drop an option that the Session does not have.
func (h handlers) openHome(c *journal.Change, caller admission.Principal, home session.Head, origin session.Origin, asked op.SessionCreateInput) (created op.Created, err error) {
	work := session.WorkOf(c.Tx, home)
	for option, differs := range map[string]bool{
		"read-only": origin.ReadOnly && !work.ReadOnly, "model": cmp.Or(asked.Model, work.Model) != work.Model, "effort": cmp.Or(asked.Effort, work.Effort) != work.Effort,
		"account":   asked.Executor+asked.Connection != "" && !slices.Contains(origin.Accounts, work.Connection),
		"placement": asked.Placement != "" && origin.Placement != work.Placement,
		"base":      asked.Base != "" && origin.Base != work.Base || asked.IncludeDirty,
	} {
		if differs {
			return created, op.Errorf(op.Conflict, "the Agent's home Session %s has another %s setting", home.Short(), option).
				Next("leave that out, or make way for a new one with `maia session archive %s`", home.Short())
		}
	}
	if err := project.CheckOpen(c.Tx, home.Project, false); err != nil {
		return created, err
	}
	if caller.Role != op.Operator {
		if asked.Aim != (op.Aim{}) || home.Pursues {
			return created, op.Errorf(op.Denied, "only a person changes the goal or the limits of a home Session").Next("use `maia message send %s`", home.Short())
		}
		origin.Aim.Wanted.Caps = op.Caps{MaxTurns: origin.Aim.Wanted.MaxTurns}
	}
	created = op.Created{Existing: true, Branch: work.Branch, Base: work.Base, Worktree: h.Home.Session(home.ID).Worktree()}
	created.Accepted, err = h.sessions.Open(c, session.SeenBy(c.Tx, caller, home), origin)
	return created, err
}
