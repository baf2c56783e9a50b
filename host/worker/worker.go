// Package worker runs one activation for a Node on another machine. It has no store, and decides nothing.
package worker

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"log/slog"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// enrolLimit is how long a worker tries to reach a Node that it has never heard from.
	enrolLimit = 5 * time.Minute
	// linger is how long one whose lease has ended waits to hand in its work.
	linger = 30 * time.Minute
	// farewell is how long one that is told to stop waits for the Node to collect it.
	farewell = 25 * time.Second
)

type worker struct {
	*machine.Site
	tunnel.Enrolment
	// quit ends the worker, with its reason. saved is set when the Node has said that it has all the work.
	quit  context.CancelCauseFunc
	saved atomic.Bool

	mu   sync.Mutex
	link *tunnel.Link
	// leased is when the lease ends, by both clocks, since only one of them counts a suspend.
	leased time.Time
	work   session.Work
	cell   activation

	// steps has one call at a time change the folder or the cell, since a call that was cut off is made again.
	steps sync.Mutex
	// claim is held on the Session's folder from the first Replicate.
	claim *flock.Flock
}

var errReleased = errors.New("the Node has released this worker")

// Run returns nil when the Node has released the worker. The end of the context stops the agent, and hands in its work.
func Run(stopped context.Context, dir home.Dir, enrolment string) error {
	e, err := tunnel.DecodeEnrolment(enrolment)
	if err != nil {
		return err
	}
	h, err := layout.Create(dir)
	if err != nil {
		return err
	}
	// An agent's work is checked out here as if it were the user's, so it must find no filter to name.
	err = errors.Join(os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull), os.Setenv("GIT_CONFIG_NOSYSTEM", "1"), os.Unsetenv(op.EnrolmentVariable))
	ctx, quit := context.WithCancelCause(context.WithoutCancel(stopped))
	defer quit(nil)
	w := &worker{Site: &machine.Site{Home: h, Pins: pin.NewStore(h), Tethered: true}, Enrolment: e, quit: quit}
	defer context.AfterFunc(stopped, func() {
		w.endCell(toldToStop)
		var wait time.Duration
		if w.current().IsOpen() {
			wait = farewell
		}
		time.AfterFunc(wait, func() { quit(errReleased) })
	})()
	if err == nil {
		err = w.stayConnected(ctx)
	}
	w.endCell("the worker has ended")
	if errors.Is(err, errReleased) {
		err = nil
	}
	return errors.Join(err, w.clearAway())
}

func (w *worker) current() *tunnel.Link {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.link
}

// stayConnected dials again whenever the link breaks, until the Node refuses it.
func (w *worker) stayConnected(ctx context.Context) error {
	_, key, _ := ed25519.GenerateKey(nil) // the system's randomness cannot fail
	identity, err := tunnel.Identity(key)
	if err != nil {
		return err
	}
	const shortest, longest = 50 * time.Millisecond, time.Second
	go w.watchLease(ctx)
	for began, pause := time.Now(), shortest; ; pause = min(2*pause, longest) {
		heard, err := w.converse(ctx, identity)
		switch leased := w.leasedUntil(); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case op.Is(err, op.Denied), op.Is(err, op.Invalid), op.Is(err, op.VersionMismatch):
			return err
		case leased.IsZero() && time.Since(began) > enrolLimit, !leased.IsZero() && time.Since(leased) > linger:
			return op.Errorf(op.NoNode, "the Node cannot be reached: %v", err).Next("see that this machine can dial %s", w.Address)
		case heard:
			pause = shortest
		}
		if heard || pause == shortest {
			slog.Warn("the worker is not connected", "error", err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)): // a thousand may have lost one Node
		case <-ctx.Done():
		}
	}
}

// answerLimit is how long the Node has to answer a call about the lease.
const answerLimit = 15 * time.Second

// converse serves one link, and renews the lease on it. heard reports whether the Node took it.
func (w *worker) converse(ctx context.Context, identity *tls.Config) (heard bool, _ error) {
	dialling, cancel := context.WithTimeout(ctx, answerLimit)
	link, err := tunnel.Dial(dialling, w.Enrolment, identity)
	cancel()
	if err != nil {
		return false, err
	}
	defer link.Close()
	lease, err := renew(ctx, w, link, tunnel.Hello, w.greeting(), answerLimit)
	if err != nil {
		return false, err
	}
	w.mu.Lock()
	w.link = link
	w.mu.Unlock()
	go link.Serve(ctx, w.handlers(link))
	for err == nil {
		select {
		case <-time.After(min(lease.Length()/10, answerLimit)):
		case <-link.Done():
		case <-ctx.Done():
		}
		// A new connection gets through sooner than an old one that has backed off.
		lease, err = renew(ctx, w, link, tunnel.Renew, op.None{}, min(lease.Length()/4, answerLimit))
	}
	return true, err
}

func (w *worker) greeting() tunnel.Greeting {
	greeting := tunnel.NewGreeting(w.Enrolment)
	if support := w.Support(); support.Tier != op.Cell {
		greeting.Unfit = support.WhyNoCell.Error()
	}
	return greeting
}

// renew counts the lease from before it asks, so that it ends here before it does at the Node.
func renew[In any](ctx context.Context, w *worker, link *tunnel.Link, call tunnel.Call[In, tunnel.Lease], in In, limit time.Duration) (tunnel.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	asked := time.Now()
	lease, err := call.Do(ctx, link, in, nil)
	if err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.leased = asked.Add(lease.Length())
	}
	return lease, err
}

func (w *worker) leasedUntil() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.leased
}

func hasPassed(deadline time.Time) bool {
	return time.Now().After(deadline) || time.Now().Round(0).After(deadline)
}

// watchLease looks at the clock, since no timer tells of a suspend.
func (w *worker) watchLease(ctx context.Context) {
	for tick := time.Tick(500 * time.Millisecond); ; {
		select {
		case <-tick:
			if hasPassed(w.leasedUntil()) {
				w.endCell("the worker stopped its agent, since it had not heard from the Node for a whole lease")
			}
		case <-ctx.Done():
			return
		}
	}
}
