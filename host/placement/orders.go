package placement

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/op"
)

func (r *remote) orderTo(action op.PlacementAction) op.PlacementOrder {
	order := op.PlacementOrder{Action: action, ID: fmt.Sprintf("maia-%s-%d", strings.TrimPrefix(r.Session, "session_"), r.Epoch)}
	if action == op.StartWorker {
		order.Enrolment = tunnel.Enrolment{
			Address: r.settings.dialled(), NodeKey: r.nodeKey().Public().(ed25519.PublicKey), Session: r.Session, Epoch: r.Epoch, Token: r.token(),
		}.Encode()
	}
	return order
}

// ask gives the placement an order, and acts on its answer. Of a worker that is known, it believes only that it has exited.
func (r *remote) ask(ctx context.Context, action op.PlacementAction, known bool) {
	order, name := r.orderTo(action), r.work.Placement
	needs, err := r.local.Store.Read(ctx, func(tx *store.Tx) (op.Needs, error) { return agent.Definition(tx, r.work.Agent).Needs, nil })
	var placed op.Placed
	order.Needs = needs
	if err == nil {
		placed, err = r.order(ctx, name, order)
	}
	switch {
	case ctx.Err() != nil:
	case placed.State == op.WorkerEnded, placed.State == op.WorkerLost && !known:
		r.lose(op.Errorf(op.Unavailable, "the worker has ended: %s", cmp.Or(placed.Reason, string(placed.State))).Next("read what %s logged of %s", name, order.ID))
	case known:
	case op.Is(err, op.Unavailable):
		r.show(ctx, "a machine from "+err.Error())
	case err != nil:
		r.lose(err)
	case placed.State == op.WorkerAbsent:
		r.asked.Store(false)
	case placed.State == op.WorkerUnplaced:
		r.show(ctx, fmt.Sprintf("a machine from %s: %s", name, placed.Reason))
		_ = r.local.Store.Write(ctx, func(tx *store.Tx) error { session.MakeRoom(tx, name); return nil }) // the next look tries again
	default:
		r.show(ctx, "its worker to start")
	}
}

// show puts what the activation waits for in the queue, or takes it off.
func (r *remote) show(ctx context.Context, reason string) {
	if last := r.shown.Swap(&reason); last == nil || *last != reason {
		// It fails only for an activation that has ended, which waits for nothing.
		_ = journal.Insist(ctx, r.local.Store, func(c *journal.Change) error { return session.AwaitMachine(c, r.Activation, reason) })
	}
}

// vacateLimit bounds the farewell. A worker that misses it is refused when it next dials, and exits then.
const vacateLimit = 10 * time.Second

// Vacate implements runner.Machine.
func (r *remote) Vacate(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), vacateLimit)
	defer cancel()
	if link := r.current(); link.IsOpen() {
		_, _ = tunnel.Leave.Do(ctx, link, !r.unsaved.Load(), nil) // it may be gone before it answers
	}
	r.lose(errNotWanted())
	r.forget(r)
	_, err := r.order(ctx, r.work.Placement, r.orderTo(op.StopWorker))
	if err := errors.Join(err, os.RemoveAll(r.enrolmentFile())); err != nil {
		slog.Warn("a worker was not cleared away", "session", r.Session, "epoch", r.Epoch, "code", op.AsError(err).Code)
	}
}
