package machine

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

const instructions = "You are working in a git worktree of your own, which Maia made for this task. "

const confinedInstructions = "Maia commits your work for you, and .git is read-only: do not commit, stage, stash or switch branches. " +
	"Leave your changes in the files."

// Order is all that a launch takes from the Node's store and secrets. A Site adds what depends on its machine.
type Order struct {
	Launch   executor.Launch   `json:"launch"`
	Handle   Handle            `json:"handle"`
	Executor executor.Manifest `json:"executor"`
	// Program is the plugin's, within its snapshot.
	Program string `json:"program"`
	Agent   op.Pin `json:"agent,omitzero"`
}

// Order verifies the snapshots that it names. token is the Session's credential.
func (l *Local) Order(ctx context.Context, work session.Work, token string) (o Order, err error) {
	o.Handle = Handle{Protocol: executor.Protocol, Secret: rand.Text()}
	o.Launch = executor.Launch{Model: work.Model, Effort: work.Effort, Thread: work.Thread, Instructions: instructions}
	// This is checked at every launch, so a Node that was started without it runs no such Session.
	if o.Launch.HostAuthority = work.Containment == op.Uncontained; o.Launch.HostAuthority && !l.HostAuthority {
		return o, l.CheckHostAuthority()
	}
	var account connection.Connection
	agent, err := l.Store.Read(ctx, func(tx *store.Tx) (Agent, error) {
		account = connection.Get(tx, work.Connection)
		if !o.Launch.HostAuthority {
			o.addRole(tx, work, token)
		}
		agent, err := l.Executors.AgentOf(account)
		if err != nil || agent.Agent == nil {
			return agent, err
		}
		var approved bool
		if o.Agent, approved = admission.Approved(tx, agent.Owner); !approved {
			return agent, agent.ErrNotApproved()
		}
		return agent, nil
	})
	o.Executor = agent.Manifest
	if err != nil {
		return o, err
	}
	err = cmp.Or(l.addAccount(ctx, &o, account), l.addPlugin(ctx, &o), l.verifyAgent(&o, agent))
	return o, err
}

func (o *Order) addRole(tx *store.Tx, work session.Work, token string) {
	own := agent.Definition(tx, work.Agent).Instructions
	if pursuit := session.PursuitOf(tx, work.Head); pursuit.Seeking() && pursuit.Goal.Check != "" {
		own += "\n\nWhen your turn ends, Maia runs this check in your worktree. Your work is done when it passes:\n" + pursuit.Goal.Check
	}
	o.Launch.Instructions += strings.TrimSpace(confinedInstructions + "\n\n" + strings.TrimSpace(own))
	o.Launch.Granted, o.Launch.Token, o.Launch.Role = extension.ToolsOf(tx, work), token, op.Role(work.Role)
}

func (l *Local) addAccount(ctx context.Context, o *Order, account connection.Connection) error {
	o.Launch.Connection, o.Launch.VendorHome = account.Name, cmp.Or(account.Login, l.Home.Vendor(account.ID))
	if o.Executor.AgentInConnection {
		o.Launch.Arguments, o.Launch.AgentVariables = account.Command[1:], account.Env
	}
	if account.Gateway == "" {
		return CheckLogin(o.Executor, o.Launch.VendorHome)
	}
	key, err := l.Secrets.Get(ctx, account.Secret)
	l.Mask.Add(key) // a value is quicker to find than a fingerprint
	o.Launch.Gateway = &executor.Gateway{URL: account.Gateway, Key: key}
	return err
}

// addPlugin names the program that serves the executor.
func (l *Local) addPlugin(ctx context.Context, o *Order) error {
	i, admitted := l.Executors.Admitted(o.Executor.Name)
	if !admitted {
		self, err := l.Self()
		o.Handle.Plugin, o.Program = self.Digest, strings.TrimPrefix(self.Program, self.Root)
		return err
	}
	if err := l.CheckPlugin(i.Name); err != nil {
		return err
	}
	self, unintroduced := l.Introduce(ctx, i)
	_, changed := l.StoredCopy(i)
	o.Handle.Plugin, o.Handle.Package, o.Program, o.Launch.Config, o.Launch.Secrets = i.Stored, i.Digest, bundle.ArtifactFile, self.Config, self.Secrets
	return cmp.Or(changed, unintroduced)
}

func (l *Local) verifyAgent(o *Order, agent Agent) error {
	o.Handle.Agent = o.Agent.Digest
	if o.Agent.Digest == "" {
		return nil
	}
	if _, err := l.Pins.Verify(o.Agent.Digest); err != nil {
		return op.Errorf(op.NotApproved, "%s was not started: %v", agent.Title, err).Next("run `maia executor approve %s`", agent.Label)
	}
	return nil
}
