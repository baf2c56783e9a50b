package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// driver takes one activation from its intent to its end.
type driver struct {
	*Runner
	session.Activation
	work     session.Work
	machine  Machine
	instance Instance
	// launchedFor is the turn that this driver launched a plugin for. If that plugin cannot take it, no other is tried.
	launchedFor string
	// turn is the one that was last begun, by this Node or an earlier one.
	turn string
}

func (d *driver) run(ctx context.Context) {
	cause := d.live(ctx)
	// It has its slot until it is settled, so a passing fault, such as a lack of descriptors, must not be the last word.
	for pause := 100 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, time.Minute) {
		err := d.settle(ctx, cause)
		if err == nil || ctx.Err() != nil || op.Is(err, op.Conflict) { // the last has been settled by another
			return
		}
		slog.Error("an activation could not be settled, and will be tried again", "session", d.Session, "epoch", d.Epoch, "error", err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// live returns nil after an orderly unload, and otherwise why the activation cannot go on.
func (d *driver) live(ctx context.Context) error {
	changed, unwatch := d.Store.Watch(session.Changed(d.Session))
	defer unwatch()
	orders, err := d.Store.Read(ctx, func(tx *store.Tx) (session.Orders, error) {
		d.work = session.WorkOf(tx, session.Get(tx, d.Session))
		orders, _ := session.OrdersFor(tx, d.Session)
		return orders, nil
	})
	if err != nil {
		return err
	}
	if d.machine = d.Place(d.Activation, d.work); orders.Handle == nil {
		slog.Info("an activation began", "session", d.Session, "epoch", d.Epoch, "placement", cmp.Or(d.work.Placement, op.LocalPlacement))
		d.launchedFor = orders.Turn
		err = d.launch(ctx)
	} else {
		slog.Info("an activation was adopted", "session", d.Session, "epoch", d.Epoch)
		d.turn = orders.Turn
		d.instance, err = d.machine.Adopt(d.Activation, orders.Handle)
	}
	for err == nil {
		if err = d.attach(ctx, changed); !errors.Is(err, ErrPluginGone) {
			break
		}
		err = d.instance.Regain(ctx)
	}
	return err
}

// attach drives the plugin for as long as one connection lasts.
func (d *driver) attach(ctx context.Context, changed <-chan struct{}) error {
	orders, err := d.readOrders(ctx, d.turn)
	if err != nil {
		return err
	}
	link, err := executor.Attach(ctx, d.instance.Dial, d.instance.Secret(), orders.Acked)
	if err != nil {
		return ErrPluginGone
	}
	d.attached.Add(1)
	defer d.attached.Add(-1)
	reports := d.pump(ctx, link)
	defer reports.stop()
	return d.obey(ctx, link, changed, reports)
}

// launch can take long, for a machine, a checkout or a setup, so an interrupt or a pause ends it.
func (d *driver) launch(alive context.Context) (err error) {
	ctx, interrupt := context.WithCancel(alive)
	defer interrupt()
	go func() {
		defer interrupt()
		_, _ = d.Store.Await(ctx, session.Changed(d.Session), func(tx *store.Tx) (op.None, bool, error) { // any end of it ends the launch
			orders, _ := session.OrdersFor(tx, d.Session)
			return op.None{}, orders.Interrupt || orders.Unload, nil
		})
	}()
	token := rand.Text()
	if d.instance, err = d.machine.Launch(ctx, d.Activation, d.work, token, d.progress(ctx)); err != nil {
		return err
	}
	err = journal.Insist(ctx, d.Store, func(c *journal.Change) error {
		return session.Launched(c, d.Activation, d.instance.Handle(), token, d.instance.Digest())
	})
	if err != nil {
		return err
	}
	return d.instance.Release(ctx)
}

// progress records what a setup did, also when it is interrupted.
func (d *driver) progress(ctx context.Context) Progress {
	alive := context.WithoutCancel(ctx)
	return Progress{
		Began: func(item op.Item) { d.Sessions.Show(d.Session, op.Report{Turn: d.launchedFor, Began: &item}) },
		Item: func(item op.Item) error {
			return journal.Insist(alive, d.Store, func(c *journal.Change) error { return d.Sessions.Note(c, d.Activation, item) })
		},
	}
}

// snapshot saves a turn's work. Its viewers have their answer already; only the next turn waits for this.
func (d *driver) snapshot(ctx context.Context, turn string) error {
	if turn == "" {
		return nil
	}
	commit, err := d.machine.Snapshot(ctx, d.work, turn)
	if ctx.Err() != nil {
		return ctx.Err() // it is still owed, so the next Node takes it
	} else if err != nil {
		slog.Warn("a turn has no snapshot", "session", d.Session, "turn", turn, "code", op.AsError(err).Code)
	}
	return journal.Insist(ctx, d.Store, func(c *journal.Change) error {
		session.RecordSnapshot(c.Tx, d.work.Head, turn, commit)
		return nil
	})
}

// settle ends the processes, takes what they left in the spool, and only then frees the slot.
func (d *driver) settle(ctx context.Context, cause error) error {
	exit := session.Exit{Verified: true}
	if d.instance != nil {
		var err error
		if exit.Verified, err = d.instance.End(ctx); err != nil {
			return err
		}
		exit.ReportsComplete = d.instance.Remains(func(report op.Report) error {
			_, err := d.accept(ctx, []op.Report{report})
			return err
		})
		// A turn that is still running here is about to end without its agent, or to start again with a snapshot to come.
		last, err := d.readOrders(ctx, d.turn)
		if err == nil {
			err = d.snapshot(ctx, last.Unsaved)
		}
		if err == nil && last.Turn == d.turn {
			err = d.snapshot(ctx, last.Turn)
		}
		if err != nil {
			return err
		}
	}
	if exit.Failure = d.failure(cause); cause != nil { // a worker's last words come with its end
		slog.Warn("an activation ended", "session", d.Session, "epoch", d.Epoch, "reason", exit.Failure.Reason)
	} else {
		slog.Info("an activation was unloaded", "session", d.Session, "epoch", d.Epoch)
	}
	err := journal.Insist(ctx, d.Store, func(c *journal.Change) error {
		orders, _ := session.OrdersFor(c.Tx, d.Session)
		exit.Retry = orders.Turn != d.launchedFor
		exit.ReportsComplete = exit.ReportsComplete || orders.Turn != d.turn // no plugin was ever told of it
		return d.Sessions.Deactivate(c, d.Activation, exit)
	})
	if err == nil && d.instance != nil {
		d.instance.Discard()
	}
	if err == nil && d.machine != nil {
		d.machine.Vacate(ctx)
	}
	return err
}

func (d *driver) failure(cause error) *op.Failure {
	if cause == nil {
		return nil
	}
	if typed, ok := errors.AsType[*op.Failure](cause); ok {
		return typed
	}
	refusal := op.AsError(cause)
	failure := &op.Failure{Reason: op.LaunchFailed, Message: refusal.Message, Hint: refusal.Hint}
	if d.instance != nil {
		if words := d.instance.LastWords(); words != "" {
			failure.Message += ": " + words
		}
	}
	return failure
}
