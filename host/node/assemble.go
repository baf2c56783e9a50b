package node

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/operations"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/sdk/op"
)

type node struct {
	started  time.Time
	store    *store.Store
	registry *registry.Registry
	machine  *machine.Local
	runner   *runner.Runner
}

func assemble(ctx context.Context, h layout.Home, config Config) (*node, error) {
	settings, err := ReadSettings(h.Config())
	if err != nil {
		return nil, err
	}
	token, tokenErr := secret.Ensure(h.Token())
	key, keyErr := secret.Ensure(h.DigestKey())
	if err := errors.Join(tokenErr, keyErr); err != nil {
		return nil, err
	}
	n := &node{started: time.Now()}
	if n.store, err = store.Open(ctx, h.Database()); err != nil {
		return nil, err
	}
	n.machine = &machine.Local{
		Home: h, Store: n.store, Pins: pin.NewStore(h), Secrets: secret.Store(h.Secrets()),
		Executors: config.Executors, HostAuthority: config.HostAuthority,
	}
	sessions := session.New(n.store, session.Host{
		Locate: n.locate, Require: n.machine.Executors.Require, Key: admission.Key(key), ApprovalLifetime: seconds(settings.ApprovalSeconds),
	})
	n.runner = &runner.Runner{
		Store: n.store, Sessions: sessions, Machine: n.machine, Capacity: settings.capacity(), StallLimit: seconds(settings.StallSeconds),
	}

	n.registry = registry.New(n.store, admission.NewGate(n.store, token), admission.Key(key))
	registry.RegisterJournal(n.registry)
	project.Register(n.registry)
	connection.Register(n.registry)
	sessions.Register(n.registry)
	operations.Register(n.registry, n.machine, sessions)
	n.register()

	if err := n.reconcile(ctx); err != nil {
		return nil, errors.Join(err, n.store.Close())
	}
	return n, nil
}

func (n *node) locate(s *op.Session) {
	if s.Tier = n.machine.Tier(); s.Containment == op.Uncontained {
		s.Tier = op.Cooperative
	}
	if s.State == op.Queued && n.runner.Draining() {
		s.Waiting = "the next Node, since this one is stopping"
	}
	if s.State != op.Archived {
		s.Worktree = n.machine.Home.Session(s.ID).Worktree()
	}
}

// reconcile closes what a killed Node left open. The runner does the same for activations.
func (n *node) reconcile(ctx context.Context) error {
	var keys []string
	err := journal.Write(ctx, n.store, func(c *journal.Change) error {
		c.Abandon()
		session.ReleaseAll(c)
		keys = connection.Secrets(c.Tx)
		return nil
	})
	if err == nil {
		n.machine.Secrets.Sweep(keys)
	}
	return err
}

func (n *node) register() {
	registry.Query(n.registry, op.NodeStatus, func(tx *store.Tx, _ admission.Principal, _ op.None) (op.Node, error) {
		load := session.Load(tx)
		load.Slots = n.runner.Capacity.Slots
		return op.Node{
			PID: os.Getpid(), Version: Version(), Protocol: op.Protocol, Home: string(n.machine.Home.Dir), Tier: n.machine.Tier(),
			StartedAt: n.started.UTC().Truncate(time.Millisecond), Stopping: n.runner.Draining(), Load: load,
			HostAuthority: n.machine.HostAuthority,
		}, nil
	})
	registry.SlowQuery(n.registry, op.NodeResources, func(ctx context.Context, _ admission.Principal, _ op.None) (op.Resources, error) {
		var live int
		loaded, err := store.Read(ctx, n.store, func(tx *store.Tx) ([]session.Loaded, error) {
			live = session.Load(tx).Live
			return session.AllLoaded(tx), nil
		})
		measured := n.machine.Resources(loaded)
		measured.Slots, measured.FreeSlots = n.runner.Capacity.Slots, max(0, n.runner.Capacity.Slots-live)
		return measured, err
	})
	registry.Command(n.registry, op.NodeStop, func(c *journal.Change, _ admission.Principal, in op.NodeStopInput) (op.NodeStopping, error) {
		n.runner.Drain(c, in.Now)
		c.Emit("node.stopping", "node", "")
		return op.NodeStopping{PID: os.Getpid(), Running: session.Load(c.Tx).Running}, nil
	})
}
