package node

import (
	"context"
	"os"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/backup"
	"github.com/maiaos/maia/sdk/op"
)

// register serves the operations on the Node itself.
func (n *node) register() {
	n.registry.Query(op.NodeStatus, func(tx *store.Tx, _ admission.Principal, _ op.None) (op.Node, error) {
		load := session.Load(tx)
		load.Slots, load.Attached = n.runner.Capacity.Slots, n.runner.Attached()
		return op.Node{
			PID: os.Getpid(), Version: Version(), Protocol: op.Protocol, Home: string(n.machine.Home.Dir), Tier: n.machine.Tier(),
			StartedAt: n.started.UTC().Truncate(time.Millisecond), Stopping: n.runner.Draining(), Load: load,
			HostAuthority: n.machine.HostAuthority,
		}, nil
	})
	n.registry.SlowQuery(op.NodeMetrics, n.metrics)
	n.registry.SlowQuery(op.NodeResources, func(ctx context.Context, _ admission.Principal, _ op.None) (op.Resources, error) {
		var live int
		loaded, err := n.store.Read(ctx, func(tx *store.Tx) ([]session.Loaded, error) {
			live = session.Load(tx).Live
			return session.AllLoaded(tx), nil
		})
		measured := n.machine.Resources(loaded)
		measured.Slots, measured.FreeSlots = n.runner.Capacity.Slots, max(0, n.runner.Capacity.Slots-live)
		return measured, err
	})
	n.registry.Command(op.NodeRestart, func(c *journal.Change, _ admission.Principal, _ op.None) (op.NodeStopping, error) {
		c.After(n.leave)
		c.Emit("node.restarting", "node", "")
		return op.NodeStopping{PID: os.Getpid(), Running: session.Load(c.Tx).Running, HostAuthority: n.machine.HostAuthority}, nil
	})
	n.registry.Staged(op.BackupCreate, registry.Stages[op.None, op.None, op.Backup]{
		Prepare: registry.AsGiven[op.None],
		Begin:   func(c *journal.Change, _ admission.Principal, _ op.None) error { c.About("node"); return nil },
		Perform: func(ctx context.Context, _ op.None) (op.Backup, error) {
			return backup.Create(ctx, n.machine.Home, n.store, n.keeper)
		},
	})
	n.registry.Command(op.NodeStop, func(c *journal.Change, _ admission.Principal, in op.NodeStopInput) (op.NodeStopping, error) {
		n.runner.Drain(c, in.Now)
		c.Emit("node.stopping", "node", "")
		return op.NodeStopping{PID: os.Getpid(), Running: session.Load(c.Tx).Running}, nil
	})
}
