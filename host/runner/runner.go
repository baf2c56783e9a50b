// Package runner carries out what the dispatcher decides: it launches or adopts each activation, feeds it turns,
// commits its reports, and ends it.
package runner

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Machine owns the place where activations run.
type Machine interface {
	// Prepare makes the worktree ready for a turn.
	Prepare(ctx context.Context, work session.Work) error
	// Attach puts images where the Session's agent can read them.
	Attach(ctx context.Context, work session.Work, images []op.Blob) ([]executor.Image, error)
	// Launch prepares and sets up the worktree, and starts a plugin that does nothing until Release.
	// token is the Session's credential.
	Launch(ctx context.Context, a session.Activation, work session.Work, token string, progress Progress) (Instance, error)
	// Adopt finds what an earlier Node launched. It may have ended since.
	Adopt(a session.Activation, handle []byte) (Instance, error)
	// Snapshot saves the worktree's files as a turn left them, and returns the commit.
	Snapshot(ctx context.Context, work session.Work, turn string) (string, error)
	// Vacate gives back what a settled activation had, whether or not it was ever launched.
	Vacate(ctx context.Context)
}

// Progress shows a setup in the turn that waits for it.
type Progress struct {
	Began func(op.Item)
	Item  func(op.Item) error
}

// Instance is one plugin process, with everything that it starts.
type Instance interface {
	// Handle is what Adopt needs.
	Handle() []byte
	// Digest is the plugin's.
	Digest() string
	// Secret is what a Node proves itself to the plugin with.
	Secret() string
	// Release lets a plugin that was just launched begin, and returns when it can be dialled.
	Release(ctx context.Context) error
	// SeesWorktree is false once the worktree was deleted under it, even if it has been made again.
	SeesWorktree() bool
	Dial(ctx context.Context) (net.Conn, error)
	// Regain follows a broken connection. It returns nil once another is worth trying, and otherwise why none is.
	Regain(ctx context.Context) error
	// Checkpoint returns once the Node has the files and the conversation. A turn's end is committed only after it.
	Checkpoint(ctx context.Context) error
	// End kills the processes, and returns when they are gone.
	End(ctx context.Context) (verified bool, err error)
	// Remains passes on the reports that an ended plugin had spooled, and says whether they can be trusted to be all.
	Remains(accept func(op.Report) error) (complete bool)
	// LastWords is what the plugin logged about its end.
	LastWords() string
	// Discard removes the files of an activation that is settled.
	Discard()
}

// roomCheck is how often free space is measured while work waits for it.
const roomCheck = time.Second

const drainBegun store.Topic = "drain"

// Runner drives the activations of one Node.
type Runner struct {
	Store    *store.Store
	Sessions *session.Service
	// Place returns the machine of an activation that is about to be driven.
	Place func(session.Activation, session.Work) Machine
	// HasRoom reports whether there is enough free space to start work.
	HasRoom  func() bool
	Capacity admission.Capacity
	// StallLimit is how long a turn may report nothing before it asks for attention.
	StallLimit time.Duration

	draining, paused atomic.Bool
	attached         atomic.Int32
}

// Drain makes the runner start no more turns, and end each activation as it falls idle.
func (r *Runner) Drain(c *journal.Change, interrupt bool) {
	if interrupt {
		r.Sessions.InterruptAll(c)
	}
	c.After(func() { r.draining.Store(true) })
	c.Wake(drainBegun)
}

// Draining reports whether Drain has taken effect.
func (r *Runner) Draining() bool { return r.draining.Load() }

// Attached counts the activations that the runner is connected to.
func (r *Runner) Attached() int { return int(r.attached.Load()) }

// Paused reports whether new work waits for free space.
func (r *Runner) Paused() bool { return r.paused.Load() }

// Run returns when the runner has drained. If the context ends first, activations are left running for the next Node.
func (r *Runner) Run(ctx context.Context) error {
	draining, unwatch := r.Store.Watch(drainBegun)
	defer unwatch()
	steps := make(chan step, 1)
	defer r.Store.Ride(session.Queue, journal.Journalled(func(c *journal.Change) error { r.dispatch(c, steps); return nil }))()
	var drivers sync.WaitGroup
	defer drivers.Wait()
	ctx, leave := context.WithCancel(ctx)
	defer leave()

	driven, revisit := map[session.Activation]bool{}, time.After(0)
	for {
		select {
		case s := <-steps:
			if s.draining && len(s.Active) == 0 {
				return nil
			}
			active := make(map[session.Activation]bool, len(s.Active))
			for _, a := range s.Active {
				active[a] = true
				if !driven[a] {
					drivers.Go(func() { (&driver{Runner: r, Activation: a}).run(ctx) })
				}
			}
			driven, revisit = active, nil
			if !s.Revisit.IsZero() {
				revisit = time.After(time.Until(s.Revisit))
			}
			continue
		case <-revisit:
		case <-draining:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := journal.Insist(ctx, r.Store, func(c *journal.Change) error { c.Wake(session.Queue); return nil }); err != nil {
			return err
		}
	}
}

// step is what the dispatcher last decided.
type step struct {
	session.Dispatched
	draining bool
}

// dispatch runs on the store's writer, in the batch that gave it something to do. Once that commits, its step takes the
// place of any that is unread.
func (r *Runner) dispatch(c *journal.Change, steps chan step) {
	capacity := r.Capacity
	capacity.Paused, capacity.Draining = !r.HasRoom(), r.Draining() // the disk is the one that the batch is written to
	r.paused.Store(capacity.Paused)
	s := step{r.Sessions.Dispatch(c, capacity), capacity.Draining}
	if s.Waiting { // nothing announces free space
		s.Revisit = admission.Earlier(s.Revisit, c.Now.Add(roomCheck))
	}
	c.After(func() {
		select {
		case <-steps:
		default:
		}
		steps <- s
	})
}
