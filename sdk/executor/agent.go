package executor

import (
	"context"
	"errors"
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
	turns   chan pendingTurn

	mu         sync.Mutex
	interrupts map[string]context.CancelFunc // of every turn that was ever begun
	leaveOnce  sync.Once
}

type pendingTurn struct {
	Turn
	ctx context.Context
}

func newAgent(e Executor, launch Launch, out *outbox) *agent {
	a := &agent{
		executor: e, launch: launch, outbox: out,
		leaving: make(chan struct{}), turns: make(chan pendingTurn, 1), interrupts: map[string]context.CancelFunc{},
	}
	a.alive, a.stop = context.WithCancel(context.Background())
	return a
}

func (a *agent) begin(turn Turn) {
	a.mu.Lock()
	if _, seen := a.interrupts[turn.ID]; seen {
		a.mu.Unlock()
		return
	}
	ctx, interrupt := context.WithCancel(a.alive)
	a.interrupts[turn.ID] = interrupt
	a.mu.Unlock()
	a.turns <- pendingTurn{turn, ctx}
}

func (a *agent) interrupt(turn string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if interrupt := a.interrupts[turn]; interrupt != nil {
		interrupt()
	}
}

func (a *agent) finishAndExit() { a.leaveOnce.Do(func() { close(a.leaving) }) }

// run opens the Conversation and takes turns until it is time to exit.
func (a *agent) run() error {
	conversation, openErr := a.executor.Open(a.alive, a.launch)
	var exited <-chan struct{}
	if openErr == nil {
		exited = conversation.Done()
		defer conversation.Close()
	}
	for {
		select {
		case turn := <-a.turns:
			report := newReporter(a.outbox, turn.ID, a.launch)
			switch {
			case turn.ctx.Err() != nil:
				report.end(op.TurnEnd{State: op.TurnInterrupted})
			case openErr != nil:
				report.end(op.TurnEnd{State: op.TurnFailed, Failure: asFailure(openErr, op.LaunchFailed)})
				continue // the Node stops an executor whose turn failed
			case isClosed(exited):
				return nil // nothing was sent, so the Node gives the turn to a new activation
			default:
				if err := report.sent(); err != nil {
					return err
				}
				report.end(outcome(turn.ctx, conversation.Run(turn.ctx, turn.Turn, report)))
			}
			a.interrupt(turn.ID) // releases its context
		case <-exited:
			return nil
		case <-a.leaving:
			return nil
		case <-a.alive.Done():
			return nil
		}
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
