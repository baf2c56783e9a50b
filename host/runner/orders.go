package runner

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/executor"
)

const (
	// interruptGrace is how long an agent has to end an interrupted turn before its processes are ended for it.
	interruptGrace = 10 * time.Second
	// stopGrace is how long an agent has to exit when it is unloaded.
	stopGrace = 3 * time.Second
)

// orders are the stored orders, with the content that goes with them.
type orders struct {
	session.Orders
	prompt  session.Prompt // read only for a turn that is not begun yet
	steers  []session.Steer
	replies []session.Reply
}

// relay is what has been sent for one turn over one link. A new Node sends it all again, which the plugin ignores.
type relay struct {
	turn    string
	sent    map[string]bool
	overdue <-chan time.Time // set once the turn has been interrupted
}

// obey keeps the plugin in line with the stored orders.
func (d *driver) obey(ctx context.Context, link *executor.Link, changed <-chan struct{}, reports *pump) error {
	var r relay
	for {
		o, err := d.readOrders(ctx, r.turn)
		if err != nil {
			return err
		}
		if err := d.snapshot(ctx, o.Unsaved); err != nil {
			return err
		}
		if o.Unload {
			link.Stop()
			select {
			case <-reports.done:
			case <-time.After(stopGrace):
			}
			return nil
		}
		if o.Turn != r.turn {
			r = relay{turn: o.Turn, sent: map[string]bool{}}
			reports.watchForStall(o.Turn != "")
			if err := d.begin(ctx, link, o); err != nil {
				return err
			}
		}
		r.pass(link, o)
		select {
		case <-changed:
		case <-reports.done:
			return reports.err
		case <-r.overdue:
			return errors.New("the agent ignored an interrupt")
		}
	}
}

func (d *driver) readOrders(ctx context.Context, begun string) (orders, error) {
	return d.Store.Read(ctx, func(tx *store.Tx) (o orders, _ error) {
		if o.Orders, _ = session.OrdersFor(tx, d.Session); o.Turn == "" {
			return o, nil
		}
		if o.Turn != begun {
			o.prompt = session.PromptFor(tx, o.Turn)
		}
		o.steers, o.replies = o.Steers(tx), o.Replies(tx)
		return o, nil
	})
}

func (d *driver) begin(ctx context.Context, link *executor.Link, o orders) error {
	if o.Turn == "" {
		return nil
	}
	if o.Turn != d.launchedFor && o.Turn != d.turn {
		if !d.instance.SeesWorktree() {
			return errors.New("the worktree was deleted") // the prompt is unsent, so a new activation takes the turn
		}
		if err := d.machine.Prepare(ctx, d.work); err != nil {
			return err
		}
	}
	images, err := d.machine.Attach(ctx, d.work, o.prompt.Images)
	if err == nil {
		d.turn = o.Turn
		link.Begin(executor.Turn{ID: o.Turn, Prompt: o.prompt.Text, Images: images})
	}
	return err
}

// pass sends what is new. An interrupt goes alone: a refusal that came first would let the model take another step.
func (r *relay) pass(link *executor.Link, o orders) {
	if o.Interrupt {
		if r.overdue == nil {
			link.Interrupt(o.Turn)
			r.overdue = time.After(interruptGrace)
		}
		return
	}
	for _, steer := range o.steers {
		if r.isNew("steer " + steer.ID) {
			link.Steer(o.Turn, executor.Steer(steer))
		}
	}
	for _, reply := range o.replies {
		if r.isNew("reply " + strconv.FormatInt(reply.Report, 10)) {
			link.Answer(o.Turn, reply.Report, reply.Answer)
		}
	}
}

func (r *relay) isNew(key string) bool {
	seen := r.sent[key]
	r.sent[key] = true
	return !seen
}
