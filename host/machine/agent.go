package machine

import (
	"slices"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Agent is an executor together with the agent CLI that one account runs it with.
type Agent struct {
	executor.Manifest
	// Owner is what its approval is stored under, and Label is what a person approves it as.
	Owner, Label string
}

// Builtin is the agent of an executor that knows its own CLI.
func Builtin(manifest executor.Manifest) Agent { return Agent{manifest, manifest.Name, manifest.Name} }

// AgentOf returns the agent that a Connection runs.
func (c *Catalog) AgentOf(account connection.Connection) (Agent, error) {
	manifest, err := c.Find(account.Executor)
	if err != nil || !manifest.AgentInConnection {
		return Builtin(manifest), err
	}
	if len(account.Command) == 0 {
		return Agent{}, op.Errorf(op.Invalid, "%s runs the program that a Connection names, and none was named", manifest.Name).
			Next("add one with `maia connection add NAME --executor %s -- PROGRAM ARG...`", manifest.Name)
	}
	manifest.Title = account.Command[0]
	manifest.Agent = &executor.Agent{Command: account.Command[0]}
	return Agent{manifest, account.ID, account.Name}, nil
}

// ErrNotApproved refuses an agent whose CLI has no snapshot.
func (a Agent) ErrNotApproved() error {
	return op.Errorf(op.NotApproved, "%s is not approved yet", a.Title).Next("run `maia executor approve %s`", a.Label).About(a.Label)
}

// Require refuses a capability that an executor lacks, by name.
func (c *Catalog) Require(name string, capability op.Capability) error {
	manifest, err := c.Find(name)
	if err != nil || slices.Contains(manifest.Capabilities, capability) {
		return err
	}
	return op.Errorf(op.Invalid, "the executor %s lacks the capability %q", name, capability).About(string(capability)).
		Next("do without it, or choose another executor from `maia executor list`")
}
