package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/maiaos/maia/sdk/op"
)

// agent runs the turns of one Conversation, one at a time and each at most once.
type agent struct {
	executor Executor
	launch   Launch
	outbox   *outbox

	alive   context.Context
	stop    context.CancelFunc // interrupts the turn, and exits
	leaving chan struct{}      // closed to exit once the turn is over
	turns   chan *pendingTurn
	ran     bool // some turn has; only run uses it

	mu        sync.Mutex
	seen      map[string]bool // every turn that was ever begun
	current   *pendingTurn
	leaveOnce sync.Once
}

type pendingTurn struct {
	Turn
	ctx       context.Context
	interrupt context.CancelFunc
	report    *reporter
	steers    chan Steer
	steered   map[string]bool
}

func newAgent(e Executor, launch Launch, out *outbox) *agent {
	a := &agent{
		executor: e, launch: launch.withWatchedServers(), outbox: out,
		leaving: make(chan struct{}), turns: make(chan *pendingTurn, 1), seen: map[string]bool{},
	}
	a.alive, a.stop = context.WithCancel(context.Background())
	return a
}

func (a *agent) begin(turn Turn) {
	a.mu.Lock()
	if a.seen[turn.ID] {
		a.mu.Unlock()
		return
	}
	t := &pendingTurn{Turn: turn, steers: make(chan Steer, op.MaxSteers), steered: map[string]bool{}}
	t.ctx, t.interrupt = context.WithCancel(a.alive)
	t.Steering, t.report = t.steers, newReporter(t.ctx, a.outbox, turn.ID, a.launch)
	a.seen[turn.ID], a.current = true, t
	a.mu.Unlock()
	a.turns <- t
}

// with acts on a turn only if it is the latest, so that a command which comes late cannot reach the next one.
func (a *agent) with(turn string, act func(*pendingTurn)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current != nil && a.current.ID == turn {
		act(a.current)
	}
}

func (t *pendingTurn) steer(steer Steer) {
	if !t.steered[steer.ID] && len(t.steered) < cap(t.steers) {
		t.steered[steer.ID] = true
		t.steers <- steer
	}
}

func (a *agent) finishAndExit() { a.leaveOnce.Do(func() { close(a.leaving) }) }

// run opens the Conversation and takes turns until it is time to exit.
func (a *agent) run() {
	conversation, openErr := a.executor.Open(a.alive, a.launch)
	var exited <-chan struct{}
	if openErr == nil {
		exited = conversation.Done()
		defer conversation.Close()
	}
	for {
		select {
		case turn := <-a.turns:
			report := turn.report
			switch {
			case turn.ctx.Err() != nil:
				report.end(op.TurnEnd{State: op.TurnInterrupted})
			case openErr != nil:
				a.launch.reportEndedServers(report)
				report.end(op.TurnEnd{State: op.TurnFailed, Failure: a.explainMove(asFailure(openErr, op.LaunchFailed))})
				continue // the Node stops an executor whose turn failed
			case isClosed(exited):
				return // nothing was sent, so the Node gives the turn to a new activation
			default:
				report.sent()
				end := outcome(turn.ctx, conversation.Run(turn.ctx, turn.Turn, report))
				end.Failure, a.ran = a.explainMove(end.Failure), true
				a.launch.reportEndedServers(report)
				report.end(end)
			}
			turn.interrupt() // frees whatever still waits in Ask
		case <-exited:
			return
		case <-a.leaving:
			return
		case <-a.alive.Done():
			return
		}
	}
}

// explainMove adds the likely cause to a first turn's failure. An agent that finds a conversation by its folder names none.
func (a *agent) explainMove(f *op.Failure) *op.Failure {
	if f == nil || a.ran || a.launch.FormerHome == "" || !slices.Contains([]op.Reason{op.LaunchFailed, op.ModelError, op.ProtocolError}, f.Reason) {
		return f
	}
	return &op.Failure{
		Reason: f.Reason, Message: fmt.Sprintf("%s; the conversation began under the worker home %s, which this machine does not use", f.Message, a.launch.FormerHome),
		Hint: "some agents find a conversation by its folder, so give every `maia worker` the same --home, and send the prompt again",
	}
}

func outcome(turn context.Context, err error) op.TurnEnd {
	if err == nil {
		return op.TurnEnd{State: op.TurnCompleted}
	}
	if turn.Err() != nil && errors.Is(err, context.Canceled) {
		return op.TurnEnd{State: op.TurnInterrupted}
	}
	failure := asFailure(err, op.ProtocolError)
	if failure.Reason == op.ExecutorLost {
		return op.TurnEnd{State: op.TurnUnknown, Failure: failure}
	}
	return op.TurnEnd{State: op.TurnFailed, Failure: failure}
}

func asFailure(err error, otherwise op.Reason) *op.Failure {
	if failure, ok := errors.AsType[*op.Failure](err); ok {
		return failure
	}
	return &op.Failure{Reason: otherwise, Message: err.Error(), Hint: "run `maia doctor`"}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
