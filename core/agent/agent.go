// Package agent keeps the versioned definitions that Sessions are started as. A version never changes.
package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Version is one version of an Agent.
type Version struct {
	op.Agent
	// Seq is what a Session knows it by.
	Seq int64
}

const row = `SELECT v.seq, id, name, v.version, disabled, definition, created_at FROM agents CROSS JOIN agent_versions v ON agent = id `

func columns(v *Version) store.Columns {
	return store.Columns{&v.Seq, &v.ID, &v.Name, &v.Version, &v.Disabled, store.JSON(&v.AgentDefinition), store.Time(&v.CreatedAt)}
}

var (
	upsert        = store.SQL(`INSERT INTO agents (id, name, version) VALUES (?, ?, ?3) ON CONFLICT (id) DO UPDATE SET version = ?3, disabled = 0`)
	insertVersion = store.SQL(`INSERT INTO agent_versions (agent, version, definition, created_at) VALUES (?, ?, ?, ?)`)
	disable       = store.SQL(`UPDATE agents SET disabled = 1 WHERE id = ?`)
	byName        = store.Select(row+`WHERE name = ? AND v.version = iif(?2, ?2, agents.version)`, columns)
	listAfter     = store.Select(row+`WHERE name > ? AND v.version = agents.version ORDER BY name LIMIT ?`, columns)
	definition    = store.Select(`SELECT definition FROM agent_versions WHERE seq = ?`, func(d *op.AgentDefinition) store.Columns { return store.Columns{store.JSON(d)} })
)

func find(tx *store.Tx, name string, version int64) (Version, error) {
	if version != 0 {
		return store.Only(byName.All(tx, name, version), "version "+strconv.FormatInt(version, 10)+" of the Agent", name, "maia agent list")
	}
	return store.Only(byName.All(tx, name, 0), "Agent", name, "maia agent list")
}

// Startable returns the version that a new Session of an Agent gets.
func Startable(tx *store.Tx, name string) (Version, error) {
	v, err := find(tx, name, 0)
	if err == nil && v.Disabled {
		err = op.Errorf(op.Conflict, "the Agent %s is disabled", v.Name).Next("enable it with `maia agent revise %s`", v.Name)
	}
	return v, err
}

// CheckEnabled refuses a disabled Agent, given as a Session names it. No name is no Agent.
func CheckEnabled(tx *store.Tx, versioned string) (err error) {
	if name, _, defined := strings.Cut(versioned, "@"); defined {
		_, err = Startable(tx, name)
	}
	return err
}

// Name returns an Agent's name as it was defined.
func Name(tx *store.Tx, name string) (string, error) {
	v, err := find(tx, name, 0)
	return v.Name, err
}

var nameOf = store.Scalar[string](`SELECT name FROM agent_versions v CROSS JOIN agents ON agent = id WHERE v.seq = ?`)

// NameOf returns the name of a version's Agent, which is empty for a Session that is of none.
func NameOf(tx *store.Tx, seq int64) string { return nameOf.One(tx, seq) }

// Definition returns a version's, which is empty for a Session that is of no Agent.
func Definition(tx *store.Tx, seq int64) op.AgentDefinition { return definition.One(tx, seq) }

func (v Version) summary() op.AgentSummary {
	return op.AgentSummary{
		Name: v.Name, Version: v.Version, Description: v.Description, Role: cmp.Or(v.Role, op.SessionRole(op.Worker)),
		Executor: cmp.Or(v.Executor, v.Connection), Disabled: v.Disabled,
	}
}

// Register serves the operations on Agents. check refuses an executor or a Connection that does not exist.
func Register(r *registry.Registry, check func(*store.Tx, op.AgentDefinition) error) {
	r.Query(op.AgentList, func(tx *store.Tx, _ admission.Principal, in op.AgentListInput) (op.Page[op.AgentSummary], error) {
		rows := listAfter.All(tx, in.Cursor, store.Fetch(in.Paging))
		return store.PageOf(in.Paging, rows, func(v Version) (op.AgentSummary, string) { return v.summary(), v.Name }), nil
	})
	r.Query(op.AgentShow, func(tx *store.Tx, _ admission.Principal, in op.AgentShowInput) (op.Agent, error) {
		v, err := find(tx, in.Agent, in.Number)
		return v.Agent, err
	})
	r.Command(op.AgentDisable, func(c *journal.Change, _ admission.Principal, in op.AgentRef) (op.AgentSummary, error) {
		v, err := find(c.Tx, in.Agent, 0)
		disable.Exec(c.Tx, v.ID)
		c.Emit("agent.disabled", v.ID, "")
		v.Disabled = true
		return v.summary(), err
	})
	registerVersion(r, op.AgentCreate, check, first)
	registerVersion(r, op.AgentRevise, check, next)
}

func first(tx *store.Tx, in op.AgentCreateInput) (Version, error) {
	if _, taken := byName.Find(tx, in.Name, 0); taken {
		return Version{}, op.Errorf(op.Conflict, "there is already an Agent called %q", in.Name).Next("change it with `maia agent revise %s`", in.Name)
	}
	return Version{Name: in.Name, Version: 1, AgentDefinition: in.AgentDefinition}, nil
}

func next(tx *store.Tx, in op.AgentReviseInput) (Version, error) {
	v, err := find(tx, in.Agent, 0)
	if err != nil {
		return v, err
	}
	v.Version, v.Disabled = v.Version+1, false
	if in.Replace {
		v.AgentDefinition, in.Unset = op.AgentDefinition{}, nil
	}
	if v.AgentDefinition, err = store.Revise(v.AgentDefinition, in.AgentDefinition, in.Unset); err != nil {
		return v, op.AsError(err).Within("the Agent %s", v.Name).Next("see `maia agent show %s`", v.Name)
	}
	return v, nil
}

// registerVersion serves an operation that makes a version, once the operator has read it.
func registerVersion[In any](r *registry.Registry, o op.Op[In, op.AgentSummary], check func(*store.Tx, op.AgentDefinition) error, plan func(*store.Tx, In) (Version, error)) {
	r.Staged(o, registry.Stages[In, In, op.AgentSummary]{
		Prepare: registry.AsGiven[In],
		Propose: func(tx *store.Tx, _ admission.Principal, in In) (admission.Proposal, error) {
			v, err := plan(tx, in)
			return v.proposal(), cmp.Or(err, v.Validate(), check(tx, v.AgentDefinition))
		},
		Apply: func(c *journal.Change, _ admission.Principal, in In) (op.AgentSummary, error) {
			v, err := plan(c.Tx, in)
			v.ID = cmp.Or(v.ID, store.NewID("agent"))
			upsert.Exec(c.Tx, v.ID, v.Name, v.Version)
			insertVersion.Exec(c.Tx, v.ID, v.Version, store.Encode(v.AgentDefinition), c.Now.UnixMilli())
			c.Emit("agent.defined", v.ID, strconv.FormatInt(v.Version, 10))
			return v.summary(), err
		},
	})
}

func (v Version) proposal() admission.Proposal {
	role := "a worker: it sees and messages its Project's Sessions, and takes leases"
	if op.Role(v.Role) == op.Orchestrator {
		role = "an orchestrator: it also starts and drives children, within its Project's guard"
	}
	details, set := []op.Detail{{Label: "role", Value: role}}, store.SetFields(v.AgentDefinition)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if name != "role" && name != "instructions" {
			details = append(details, op.Detail{Label: strings.ReplaceAll(name, "_", " "), Value: strings.Trim(string(set[name]), `"`)})
		}
	}
	return admission.Proposal{
		Summary: fmt.Sprintf("Make version %d of the Agent %s. Coordinators and orchestrators can start it too.", v.Version, v.Name),
		Details: details, Body: v.Instructions, Binds: []string{v.ID, strconv.FormatInt(v.Version, 10)},
	}
}
