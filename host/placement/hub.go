// Package placement runs activations on other machines. An extension finds each a machine, and `maia worker` there dials back.
//
// The Node keeps its own copy of each worktree, which it brings up to date before a turn's end is committed. So nothing
// that reads a Session's work needs to know where it ran.
package placement

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// Hub has the activations that are away.
type Hub struct {
	local    *machine.Local
	sessions *session.Service
	order    func(ctx context.Context, placement string, order op.PlacementOrder) (op.Placed, error)
	key      admission.Key
	settings Settings

	listing sync.Mutex
	remotes map[string]*remote // by Session
}

// New returns one that takes no worker before Listen.
func New(local *machine.Local, sessions *session.Service, order func(context.Context, string, op.PlacementOrder) (op.Placed, error), key admission.Key, settings Settings) *Hub {
	return &Hub{local: local, sessions: sessions, order: order, key: key, settings: settings, remotes: map[string]*remote{}}
}

// Place implements runner.Runner's.
func (h *Hub) Place(a session.Activation, work session.Work) runner.Machine {
	if work.Placement == "" {
		return h.local
	}
	r := h.newRemote(a, work)
	h.listing.Lock()
	defer h.listing.Unlock()
	h.remotes[a.Session] = r
	return r
}

// find returns nil for a Session that has no activation away.
func (h *Hub) find(session string) *remote {
	h.listing.Lock()
	defer h.listing.Unlock()
	return h.remotes[session]
}

func (h *Hub) forget(r *remote) {
	h.listing.Lock()
	defer h.listing.Unlock()
	if h.remotes[r.Session] == r {
		delete(h.remotes, r.Session)
	}
}

// HasWorker reports whether a Session's worker is there to be asked.
func (h *Hub) HasWorker(session string) bool {
	r := h.find(session)
	return r != nil && r.stocked.Load() && r.current().IsOpen()
}

// catchUpLimit is how long a reader of a worktree waits for a worker. After that it gets the last checkpoint.
const catchUpLimit = 20 * time.Second

// CatchUp implements machine.Local's.
func (h *Hub) CatchUp(ctx context.Context, tree worktree.Tree) {
	if r := h.find(tree.Session); r != nil && r.working.Load() && r.current().IsOpen() {
		if err := r.takeBack(ctx, r.current(), tree, catchUpLimit); err != nil && ctx.Err() == nil {
			slog.Warn("a worker's files were not read", "session", tree.Session, "code", op.AsError(err).Code)
		}
	}
}

// Check runs a check on a Session's worker. ran is false when it has none, or that one went meanwhile.
func (h *Hub) Check(ctx context.Context, session, command string) (checked tunnel.Checked, ran bool) {
	r := h.find(session)
	if r == nil || !h.HasWorker(session) {
		return checked, false
	}
	h.sessions.Show(session, op.Report{Began: new(op.CheckRun{Command: command}.Item())})
	checked, err := r.check(ctx, command)
	return checked, err == nil
}
