// Package operations serves the operations that need I/O: git, files, and the machine's agent CLIs.
// Each does that I/O outside the transaction, and leaves the decision to core.
package operations

import (
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/extensions"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/retention"
)

type handlers struct {
	*machine.Local
	sessions *session.Service
	unused   session.Unused
}

// Register serves them, and returns the upkeep of worktrees and snapshots.
func Register(r *registry.Registry, local *machine.Local, sessions *session.Service, runs *ledger.Service, manager *extensions.Manager, unused session.Unused) []retention.Chore {
	h := handlers{local, sessions, unused}
	h.registerProjects(r)
	h.registerConfig(r)
	h.registerInventory(r)
	h.registerExecutors(r)
	h.registerConnections(r)
	h.registerCreate(r)
	h.registerReview(r)
	h.registerLanding(r)
	h.registerRevert(r)
	h.registerRemoval(r)
	h.registerCollection(r)
	h.registerPurge(r)
	h.registerDelegation(r, runs)
	h.registerSwarm(r)
	h.registerExtensions(r, manager)
	return []retention.Chore{h.shelveUnused, h.dropExpiredSnapshots}
}
