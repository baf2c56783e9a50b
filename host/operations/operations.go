// Package operations serves the operations that need I/O: git, files, and the machine's agent CLIs.
// Each does that I/O outside the transaction, and leaves the decision to core.
package operations

import (
	"context"

	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/budget"
	"github.com/maiaos/maia/core/goal"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/routine"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/extensions"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/retention"
)

type handlers struct {
	*machine.Local
	sessions *session.Service
	goals    *goal.Service
	unused   session.Unused
	// unwatched means that nobody sees the work start, so what only a person would be told is not looked for.
	unwatched bool
	// parentPlacement is that of the Session whose child is being prepared.
	parentPlacement string
	// takesWorkers says that the Node listens for them.
	takesWorkers bool
}

// Core is the services that decide.
type Core struct {
	Sessions *session.Service
	Runs     *ledger.Service
	Goals    *goal.Service
	Budgets  *budget.Service
	Routines *routine.Service
}

// Register serves them, and returns the upkeep of worktrees and snapshots, and the loop that launches ticks.
func Register(r *registry.Registry, local *machine.Local, core Core, manager *extensions.Manager, unused session.Unused, takesWorkers bool) (chores []retention.Chore, fireTicks func(context.Context)) {
	h := handlers{Local: local, sessions: core.Sessions, goals: core.Goals, unused: unused, takesWorkers: takesWorkers}
	h.registerProjects(r)
	h.registerConfig(r)
	h.registerInventory(r)
	h.registerExecutors(r)
	h.registerConnections(r)
	h.registerCreate(r)
	h.registerAdoption(r)
	h.registerReview(r)
	h.registerLanding(r)
	h.registerRevert(r)
	h.registerRemoval(r)
	h.registerCollection(r)
	h.registerPurge(r)
	h.registerDelegation(r, core.Runs)
	h.registerLimits(r, core.Budgets)
	h.registerGrants(r)
	h.registerRelocate(r)
	h.registerMerge(r)
	h.registerSwarm(r)
	agent.Register(r, h.checkDefinition)
	h.registerRemotes(r, manager)
	h.registerExtensions(r, manager)
	routines := routineHandlers{h, core.Runs, manager}
	routines.register(r, core.Routines)
	return []retention.Chore{h.shelveUnused, h.dropExpiredSnapshots, tidyRepositories(h.Store)}, routines.fireTicks
}
