package operations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/routine"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/sdk/op"
)

// firingsAtOnce bounds the gates that run, and the Runs that are being prepared.
const firingsAtOnce = 8

// fireTicks launches pending ticks until the context ends, one at a time for each Routine.
func (h routineHandlers) fireTicks(ctx context.Context) {
	woken, unwatch := h.Store.Watch(routine.Pending)
	defer unwatch()
	var firings sync.WaitGroup
	defer firings.Wait()
	busy, done := map[int64]bool{}, make(chan int64, firingsAtOnce)
	for last := int64(0); ; {
		var retry <-chan time.Time
		launches, err := h.Store.Read(ctx, func(tx *store.Tx) ([]routine.Launch, error) {
			return routine.Launchable(tx, last, firingsAtOnce-len(busy), func(key int64) bool { return !busy[key] }), nil
		})
		if err != nil {
			launches, retry = nil, time.After(time.Second)
		}
		for _, l := range launches {
			busy[l.Key()], last = true, l.Key()
			firings.Go(func() { h.fire(ctx, l); done <- l.Key() })
		}
		select {
		case <-woken:
		case <-retry:
		case key := <-done:
			delete(busy, key)
		case <-ctx.Done():
			return
		}
	}
}

func (h routineHandlers) fire(ctx context.Context, l routine.Launch) {
	settle := func(decide func(*journal.Change) error) error {
		return journal.Insist(ctx, h.Store, func(c *journal.Change) error {
			if ctx.Err() != nil || !l.Stands(c.Tx) { // the next Node asks the gate again
				return nil
			}
			return decide(c)
		})
	}
	err := l.Refusal
	if err == nil {
		err = h.gateAndLaunch(ctx, l, settle)
	}
	if err == nil {
		return
	}
	state := map[op.Code]op.FireState{op.Held: op.FireSkipped, op.Full: op.FireBlocked}[op.AsError(err).Code]
	_ = settle(func(c *journal.Change) error { // it fails only when the Node stops
		l.Settle(c, cmp.Or(state, op.FireFailed), h.Mask.Apply(strings.TrimSuffix(err.Error()+"; "+op.AsError(err).Hint, "; ")), "")
		return nil
	})
}

func (h routineHandlers) gateAndLaunch(ctx context.Context, l routine.Launch, settle func(func(*journal.Change) error) error) error {
	switch verdict, err := h.askGate(ctx, l); {
	case err != nil:
		return op.AsError(err).Within("the gate failed")
	case !verdict.Fire:
		return settle(func(c *journal.Change) error { l.SettleEmpty(c, verdict.Output); return nil })
	default:
		return h.launch(ctx, l, verdict.Output, settle)
	}
}

func (h routineHandlers) askGate(ctx context.Context, l routine.Launch) (op.Verdict, error) {
	in := op.GateInput{Trigger: op.Trigger{Kind: l.Trigger, At: l.At}, Event: l.Cause}
	switch r := l.Routine; {
	case r.GateID != "":
		return h.gates.Evaluate(ctx, r.GateID, in)
	case r.GateCommand != "":
		p, err := h.project(ctx, admission.Node, r.ProjectID)
		if err != nil {
			return op.Verdict{}, err
		}
		return h.Gate(ctx, machine.CommandGate{Owner: r.ID, Project: p, Base: r.Base, SearchPath: op.Surroundings{Shell: r.Shell}.Lookup("PATH"), Command: r.GateCommand}, in)
	}
	return op.Verdict{Fire: true}, nil
}

// launch starts a tick's Run by the path that anyone's plan takes, with a receipt that names the Routine and the tick.
func (h routineHandlers) launch(ctx context.Context, l routine.Launch, gateOutput string, settle func(func(*journal.Change) error) error) error {
	r := l.Routine
	automation := admission.Principal{Role: op.Operator, Actor: r.ID, Project: r.ProjectID}
	h.unwatched = true
	d, err := h.planSteps(ctx, automation, r.ProjectID, r.Name, r.Terms)
	if err != nil {
		return err
	}
	d.job.Briefing, d.job.Routine = l.Briefing(gateOutput), true
	for i := range d.job.Tasks {
		if origin := &d.job.Tasks[i].Origin; r.Prompt == "" {
			origin.Title = r.Name + ": " + origin.Title
		}
	}
	return settle(func(c *journal.Change) error {
		job := d
		job.job.Tasks, job.job.ID = slices.Clone(d.job.Tasks), store.NewID("run")
		l.Settle(c, op.FireRunning, "", job.job.ID) // first, since the Run may end as it starts
		started, err := job.start(c, automation, h.runs)
		if err == nil {
			c.Under(fmt.Sprintf("%s revision %d", r.ID, l.Revision))
			c.Prove(journal.Command{Actor: r.ID, ID: "tick " + strconv.FormatInt(l.Tick.Tick, 10), Operation: op.LedgerStart.Name, InputDigest: []byte{}}, store.Encode(op.RunRef{Run: started.Run}))
		}
		return err
	})
}
