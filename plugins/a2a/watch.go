package a2a

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// everySession is what an orchestrator's task watches, since its children's ends concern it too.
const everySession = ""

// watchers are the requests that wait, each with the Session whose events wake it.
type watchers struct {
	mu       sync.Mutex
	subjects map[chan struct{}]string
}

func (w *watchers) watch(subject string) (woken <-chan struct{}, stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.subjects == nil {
		w.subjects = map[chan struct{}]string{}
	}
	signal := make(chan struct{}, 1)
	w.subjects[signal] = subject
	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.subjects, signal)
	}
}

func (w *watchers) wake(event op.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for signal, subject := range w.subjects {
		if subject == event.Subject || subject == everySession || event.Type == op.GapEvent {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	}
}

// consume wakes the watchers, and ends the tasks that nobody watches, before anyone can give their Sessions more work.
func (s *service) consume(ctx context.Context, _ self, events []op.Event) error {
	mayHaveEnded := map[string]bool{}
	for _, event := range events {
		s.watchers.wake(event)
		state, ofTurn := strings.CutPrefix(event.Type, "turn.")
		if ofTurn && isFinal(op.TurnState(state)) || strings.HasPrefix(event.Type, "goal.") || event.Type == "session.stopped" {
			mayHaveEnded[event.Subject] = true
		}
	}
	for id := range mayHaveEnded {
		session, err := extension.Call(ctx, op.SessionShow, ref(id))
		if err == nil && labelOf(session, openLabel) != "" {
			_, err = taskOf(ctx, session)
		}
		if err != nil && !op.Is(err, op.NotFound) {
			return err
		}
	}
	return nil
}

func isFinal(state op.TurnState) bool {
	return state.Ended() && slices.Contains(state.Values(), string(state))
}

// follow yields a task as it stands, and again whenever its status changes, until it has ended.
func (s *service) follow(ctx context.Context, t task) iter.Seq2[task, error] {
	return func(yield func(task, error) bool) {
		subject := t.ID
		if op.Role(t.Role) == op.Orchestrator {
			subject = everySession
		}
		woken, stop := s.watchers.watch(subject)
		defer stop()
		if !yield(t, nil) {
			return
		}
		for t.end == nil {
			now, err := reread(ctx, t.ID) // before the first wait too, as t is older than the watch
			if err != nil {
				yield(t, err)
				return
			}
			if now.statusID() != t.statusID() && !yield(now, nil) || now.end != nil {
				return
			}
			select {
			case <-woken:
				t = now
			case <-ctx.Done():
				yield(t, ctx.Err())
				return
			}
		}
	}
}
