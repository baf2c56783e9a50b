package placement

import (
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// enrolled is what a later Node must know of a worker.
type enrolled struct {
	Key     ed25519.PublicKey `json:"key"`
	Machine string            `json:"machine"`
	// Lease stays as it was first granted, whatever the settings become.
	Lease tunnel.Lease `json:"lease"`
}

// tenure is what the Node knows of one activation's worker: who it is, whether it is connected, and whether it is gone.
type tenure struct {
	// alive ends, with the cause, once the worker can be running no agent.
	alive context.Context
	lose  context.CancelCauseFunc

	mu     sync.Mutex
	worker enrolled
	expiry *time.Timer
	link   *tunnel.Link
	// joined is closed and replaced when a link comes.
	joined chan struct{}
}

func (r *remote) enrolmentFile() string {
	return r.local.Home.Session(r.Session).Activation(r.Epoch) + ".worker"
}

func (r *remote) token() []byte {
	return r.key.Digest("enrolment", r.Session, strconv.FormatInt(r.Epoch, 10))
}

// recall gives an earlier Node's worker a whole lease, since that Node may just have renewed it.
func (r *remote) recall() {
	if stored, err := os.ReadFile(r.enrolmentFile()); err == nil {
		r.worker, _ = wire.Unmarshal[enrolled](stored) // it was written whole
		r.extend()
	}
}

// extend waits longer than the worker does, which counts from when it asked, and then needs a moment to end its cell.
func (r *remote) extend() {
	wait, w := r.worker.Lease.Length()*11/10+time.Second, r.worker
	if r.expiry != nil {
		r.expiry.Reset(wait)
		return
	}
	r.expiry = time.AfterFunc(wait, func() {
		r.lose(op.Errorf(op.Unavailable, "the worker on %s was silent for its whole lease of %s", w.Machine, w.Lease.Length()).Next("send the prompt again"))
	})
}

// admit takes the worker that enrolled, or enrols the first that has the token.
func (r *remote) admit(key ed25519.PublicKey, in tunnel.Greeting) (tunnel.Lease, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.worker.Key == nil && key != nil && hmac.Equal(in.Token, r.token()) {
		worker := enrolled{key, fmt.Sprintf("%.64s", in.Machine), tunnel.Lease{Seconds: r.settings.LeaseSeconds}}
		if unfit := checkFit(worker.Machine, in); unfit != nil {
			r.lose(unfit)
			return tunnel.Lease{}, unfit
		}
		if err := durable.WriteFile(r.enrolmentFile(), store.Encode(worker)); err != nil {
			return tunnel.Lease{}, op.Errorf(op.Unavailable, "the Node could not record the worker")
		}
		r.worker = worker
		r.extend()
	}
	if key == nil || !key.Equal(r.worker.Key) {
		return tunnel.Lease{}, errNotWanted()
	}
	return r.renewLocked()
}

func checkFit(name string, in tunnel.Greeting) error {
	switch own := runtime.GOOS + "/" + runtime.GOARCH; {
	case in.Protocol != tunnel.Protocol:
		older := "the Node's machine"
		if in.Protocol < tunnel.Protocol {
			older = name
		}
		return op.Errorf(op.VersionMismatch, "the worker on %s speaks protocol %d, and the Node %d", name, in.Protocol, tunnel.Protocol).Next("upgrade maia on %s", older)
	case in.Platform != own:
		return op.Errorf(op.Invalid, "%s is %.40s, and the approved programs are for %s", name, in.Platform, own).Next("give the Agent a --constraint that keeps it off such machines")
	case in.Unfit != "":
		return op.Errorf(op.Invalid, "%s can make no cell, and a worker runs nothing outside one: %.300s", name, in.Unfit).Next("run `maia doctor` there")
	}
	return nil
}

// renewLocked grants nothing once the timer has fired, even if its function has yet to run.
func (r *remote) renewLocked() (tunnel.Lease, error) {
	if r.alive.Err() != nil || !r.expiry.Stop() {
		return tunnel.Lease{}, errNotWanted()
	}
	r.extend()
	return r.worker.Lease, nil
}

// current may be nil, or closed.
func (r *remote) current() *tunnel.Link {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.link
}

// join puts a link in the place of the last, which the Node may not have seen break.
func (r *remote) join(link *tunnel.Link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.link != nil {
		r.link.Close()
	}
	close(r.joined)
	r.link, r.joined = link, make(chan struct{})
}

// await returns an open link, or why there will never be one. Until then it asks the placement, less and less often.
func (r *remote) await(ctx context.Context) (*tunnel.Link, error) {
	const shortest, longest, redial = 250 * time.Millisecond, 15 * time.Second, 2 * time.Second
	for pause := shortest; ; pause = min(pause*3/2, longest) {
		r.mu.Lock()
		link, joined, known := r.link, r.joined, r.worker.Key != nil
		r.mu.Unlock()
		switch {
		case r.alive.Err() != nil:
			return nil, context.Cause(r.alive)
		case link.IsOpen():
			return link, nil
		case known:
			pause = max(pause, redial)
		case !r.asked.Swap(true):
			r.ask(ctx, op.StartWorker, known)
		}
		select {
		case <-joined:
		case <-r.alive.Done():
		case <-time.After(pause):
			r.ask(ctx, op.ObserveWorker, known)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// insist makes a call until it has had an answer.
func (r *remote) insist(ctx context.Context, call func(*tunnel.Link) error) error {
	for {
		link, err := r.await(ctx)
		if err != nil {
			return err
		}
		if err := call(link); err == nil || link.IsOpen() || ctx.Err() != nil {
			return err
		}
	}
}

// call is insist for one call that writes no data.
func call[In, Out any](ctx context.Context, r *remote, c tunnel.Call[In, Out], in In) (out Out, err error) {
	err = r.insist(ctx, func(link *tunnel.Link) (err error) {
		out, err = c.Do(ctx, link, in, nil)
		return err
	})
	return out, err
}
