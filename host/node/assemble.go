package node

import (
	"context"
	"errors"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/budget"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/goal"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/lease"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/routine"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/checkpoint"
	"github.com/maiaos/maia/host/extensions"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/operations"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/placement"
	"github.com/maiaos/maia/host/pursuit"
	"github.com/maiaos/maia/host/retention"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/sdk/op"
)

type node struct {
	started    time.Time
	store      *store.Store
	registry   *registry.Registry
	machine    *machine.Local
	runner     *runner.Runner
	extensions *extensions.Manager
	worker     *pursuit.Worker
	workers    *placement.Hub
	fireTicks  func(context.Context)
	keeper     *checkpoint.Keeper
	janitor    *retention.Janitor
	// leave ends the Node, and not its executors.
	leave context.CancelFunc
}

func newNode(h layout.Home) *node {
	return &node{started: time.Now(), machine: &machine.Local{Home: h}}
}

func (n *node) assemble(ctx context.Context, config Config) error {
	h := n.machine.Home
	settings, err := ReadSettings(h.Config())
	if err != nil {
		return err
	}
	if n.machine.Secrets, err = secret.Open(h); err != nil {
		return err
	}
	keys, err := secret.NodeKeys(ctx, h)
	if err != nil {
		return err
	}
	if n.store, err = store.Open(ctx, h.Database()); err != nil {
		return err
	}
	if n.keeper, err = checkpoint.Open(ctx, n.store, h.Checkpoints(), checkpoint.SigningKey(keys.Signing)); err != nil {
		return errors.Join(err, n.store.Close())
	}
	n.machine.Store, n.machine.Pins, n.machine.Executors = n.store, pin.NewStore(h), machine.Catalog{BuiltIn: config.Executors}
	n.machine.Checks, n.machine.Setups = machine.NewLane(settings.CheckSlots, seconds(settings.CheckSeconds)), machine.NewLane(settings.CheckSlots, seconds(settings.SetupSeconds))
	n.machine.HostAuthority, n.machine.FreeSpaceFloor = config.HostAuthority, uint64(settings.FreeMebibytes)<<20
	n.machine.Mask.Add(keys.Token, op.CoordinatorToken(keys.Token), op.CockpitToken(keys.Token), keys.Digest, keys.Signing)
	sessions := session.New(n.store, session.Host{
		Locate: n.locate, Mask: n.machine.Mask.Apply, Require: n.machine.Executors.Require, Key: admission.Key(keys.Digest), ApprovalLifetime: seconds(settings.ApprovalSeconds),
	})
	n.runner = &runner.Runner{
		Store: n.store, Sessions: sessions, HasRoom: n.machine.HasRoom, Capacity: settings.capacity(), StallLimit: seconds(settings.StallSeconds),
	}
	n.janitor = &retention.Janitor{
		Store: n.store, Keeper: n.keeper, Policy: settings.Keep.policy(), Chores: []retention.Chore{n.machine.DropUnusedBlobs},
	}

	n.registry = registry.New(n.store, admission.NewGate(n.store, keys.Token), admission.Key(keys.Digest))
	registry.RegisterJournal(n.registry)
	project.Register(n.registry)
	connection.Register(n.registry)
	sessions.Register(n.registry)
	budgets := budget.New(sessions, func(executor string) bool { return n.machine.Executors.Require(executor, op.CanPrice) == nil })
	goals := goal.New(sessions)
	n.worker = &pursuit.Worker{Local: n.machine, Sessions: sessions, Goals: goals}
	budgets.Register(n.registry)
	goals.Register(n.registry)
	runs, mail := ledger.New(n.store, sessions, n.machine.Mask.Apply)
	sessions.Follow(lease.Follower())
	runs.Register(n.registry)
	mail.Register(n.registry)
	lease.Register(n.registry)
	routines := routine.New(n.store, sessions, runs)
	source.Register(n.registry, n.machine.Mask.Apply, routines.Match)
	config.Extensions.Version = Version()
	n.extensions = extensions.New(n.registry, n.machine, admission.Key(keys.Digest), config.Extensions)
	n.workers = placement.New(n.machine, sessions, n.extensions.Place, admission.Key(keys.Digest), settings.Workers)
	n.runner.Place, n.machine.CatchUp, n.worker.Away = n.workers.Place, n.workers.CatchUp, n.workers
	unused := session.Unused{Merged: days(settings.Keep.Merged), Idle: days(settings.Keep.Idle)}
	core := operations.Core{Sessions: sessions, Runs: runs, Goals: goals, Budgets: budgets, Routines: routines}
	var chores []retention.Chore
	chores, n.fireTicks = operations.Register(n.registry, n.machine, core, n.extensions, unused, settings.Workers.Listen != "")
	n.janitor.Chores = append(n.janitor.Chores, chores...)
	n.register()

	if err := n.reconcile(ctx); err != nil {
		return errors.Join(err, n.close())
	}
	return nil
}

func (n *node) close() error {
	n.extensions.Close()
	return n.store.Close()
}

func (n *node) locate(s *op.Session) {
	s.Tier = n.machine.Tier()
	if s.Containment == op.Uncontained {
		s.Tier = op.Cooperative
	}
	if s.State == op.Queued && n.runner.Paused() {
		s.Waiting = "free space on the disk; see `maia gc`"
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
	if err := n.registry.Reconcile(ctx); err != nil {
		return err
	}
	var keys []string
	err := journal.Write(ctx, n.store, func(c *journal.Change) error {
		session.ReleaseAll(c)
		keys = append(connection.Secrets(c.Tx), extension.Secrets(c.Tx)...)
		return n.extensions.Service.Resume(c)
	})
	if err != nil {
		return err
	}
	n.extensions.SweepOrphans()
	n.machine.Secrets.Sweep(keys)
	n.machine.Secrets.Teach(&n.machine.Mask, keys)
	return nil
}
