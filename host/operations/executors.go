package operations

import (
	"context"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/sdk/op"
)

type approval struct {
	agent     machine.Agent
	installed pin.Package
	pin       op.Pin
}

func (h handlers) registerExecutors(r *registry.Registry) {
	r.SlowQuery(op.ExecutorList, func(ctx context.Context, _ admission.Principal, in op.Surroundings) (page op.Page[op.Executor], err error) {
		agents, err := h.agents(ctx)
		if err != nil {
			return page, err
		}
		for _, agent := range agents {
			described, err := h.describeExecutor(ctx, agent, in)
			if err != nil {
				return page, err
			}
			page.Items = append(page.Items, described)
		}
		return page, nil
	})
	r.Staged(op.ExecutorApprove, registry.Stages[op.ExecutorApproveInput, approval, op.Pin]{
		Prepare: h.findForApproval,
		Propose: proposeApproval,
		Begin: func(c *journal.Change, _ admission.Principal, a approval) error {
			c.About(a.agent.Owner)
			return nil
		},
		Perform: func(_ context.Context, a approval) (op.Pin, error) {
			_, err := h.Pins.Keep(a.installed, a.pin.Digest)
			return a.pin, err
		},
		Settle: func(c *journal.Change, a approval, kept *op.Pin) {
			if kept != nil {
				admission.Approve(c, a.agent.Owner, *kept)
				session.RetireUsing(c.Tx, a.agent.Owner)
			}
		},
	})
}

// agents lists the executors, and then the Connections that name an agent of their own.
func (h handlers) agents(ctx context.Context) (agents []machine.Agent, err error) {
	for _, manifest := range h.Executors.All() {
		agents = append(agents, machine.Builtin(manifest))
	}
	accounts, err := h.Store.Read(ctx, func(tx *store.Tx) ([]connection.Connection, error) { return connection.NamingAgents(tx), nil })
	for _, account := range accounts {
		if agent, err := h.Executors.AgentOf(account); err == nil { // its executor may have left this binary
			agents = append(agents, agent)
		}
	}
	return agents, err
}

func (h handlers) describeExecutor(ctx context.Context, agent machine.Agent, caller op.Surroundings) (op.Executor, error) {
	manifest := agent.Manifest
	e := op.Executor{Name: agent.Label, Title: manifest.Title, Capabilities: manifest.Capabilities, Ready: manifest.Agent == nil}
	if manifest.Login != nil {
		e.SignedIn = machine.CheckLogin(manifest, machine.LoginFolder(manifest, caller)) == nil
		e.LoginTip, e.LoginExposed = manifest.Login.Command, manifest.Login.Exposed
	}
	if manifest.Agent == nil {
		e.PerConnection, e.Ready = manifest.AgentInConnection, !manifest.AgentInConnection
		return e, nil
	}
	e.InstallTip = manifest.Agent.Install
	approved, err := h.approved(ctx, agent)
	if err != nil {
		return e, err
	}
	e.Approved, e.Ready = approved, approved != nil
	if installed, err := pin.Find(manifest.Agent, caller.Lookup("PATH")); err == nil {
		e.Installed = &op.Installed{Path: installed.Path, Version: installed.Version}
		e.Update = e.Ready && (installed.Version != approved.Version || !h.hasDigest(installed, approved.Digest))
	}
	return e, nil
}

func (h handlers) hasDigest(installed pin.Package, digest string) bool {
	actual, err := h.Pins.Digest(installed)
	return err == nil && actual == digest
}

func (h handlers) approved(ctx context.Context, agent machine.Agent) (*op.Pin, error) {
	return h.Store.Read(ctx, func(tx *store.Tx) (*op.Pin, error) {
		if approved, found := admission.Approved(tx, agent.Owner); found {
			approved.Executor = agent.Label
			return &approved, nil
		}
		return nil, nil
	})
}

func (h handlers) findForApproval(ctx context.Context, _ admission.Principal, in op.ExecutorApproveInput) (a approval, err error) {
	agents, err := h.agents(ctx)
	if err != nil {
		return a, err
	}
	agents = slices.DeleteFunc(agents, func(agent machine.Agent) bool {
		return agent.Agent == nil || !strings.EqualFold(agent.Label, in.Executor)
	})
	if a.agent, err = store.Only(agents, "agent CLI for", in.Executor, "maia executor list"); err != nil {
		return a, err
	}
	if a.installed, err = pin.Find(a.agent.Agent, in.Lookup("PATH")); err != nil {
		return a, err
	}
	a.pin = op.Pin{
		Executor: a.agent.Label, Path: a.installed.Path, Version: a.installed.Version,
		Entry: a.installed.Entry, Interpreter: a.installed.Interpreter,
	}
	a.pin.Digest, err = h.Pins.Digest(a.installed)
	return a, err
}

func proposeApproval(tx *store.Tx, _ admission.Principal, a approval) (admission.Proposal, error) {
	proposal := admission.Proposal{
		Summary: "Approve " + a.agent.Title + ". Maia keeps a copy, and runs only that copy until you approve another.",
		Details: []op.Detail{{Label: "path", Value: a.pin.Path}, {Label: "version", Value: a.pin.Version}, {Label: "digest", Value: a.pin.Digest}},
		Binds:   []string{a.pin.Digest},
	}
	if former, found := admission.Approved(tx, a.agent.Owner); found && former.Digest != a.pin.Digest {
		proposal.Details = append(proposal.Details, op.Detail{Label: "replaces", Value: former.Version + " " + former.Digest})
	}
	return proposal, nil
}
