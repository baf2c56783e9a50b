package registry

import (
	"context"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const operatorToken = "operator-token"

func newRegistry(t *testing.T) *Registry {
	t.Helper()
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "maia.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return New(s, admission.NewGate(s, operatorToken), admission.Key("key"))
}

func stopRequest(token, commandID string) Request {
	return Request{Operation: op.SessionStop.Name, Token: token, CommandID: commandID, Decode: func(input any, _ int64) error {
		input.(*op.SessionTarget).Session = "one"
		return nil
	}}
}

func registerStop(r *Registry, perform func() error) {
	r.Staged(op.SessionStop, Stages[op.SessionTarget, op.SessionTarget, op.Accepted]{
		Prepare: AsGiven[op.SessionTarget],
		Begin:   func(*journal.Change, admission.Principal, op.SessionTarget) error { return nil },
		Perform: func(context.Context, op.SessionTarget) (op.Accepted, error) {
			return op.Accepted{ID: store.NewID("session")}, perform()
		},
	})
}

func TestRacingRetriesPerformAnEffectOnce(t *testing.T) {
	r := newRegistry(t)
	var performed atomic.Int32
	registerStop(r, func() error { performed.Add(1); return nil })
	results := make([]string, 20)
	var callers sync.WaitGroup
	for i := range results {
		callers.Go(func() {
			result, err := r.Handle(t.Context(), stopRequest(operatorToken, "same"))
			if results[i] = string(result); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	for _, result := range results {
		if result != results[0] || performed.Load() != 1 {
			t.Fatalf("performed %d times, with results %q", performed.Load(), results)
		}
	}
	if _, err := r.Handle(t.Context(), stopRequest(op.CoordinatorToken(operatorToken), "same")); err != nil || performed.Load() != 2 {
		t.Errorf("another actor's command ID is its own: performed %d times, error %v", performed.Load(), err)
	}
}

func TestAFailedEffectIsReplayedNotRetried(t *testing.T) {
	r := newRegistry(t)
	performed := 0
	registerStop(r, func() error { performed++; return op.Errorf(op.Conflict, "no") })
	for range 2 {
		if _, err := r.Handle(t.Context(), stopRequest(operatorToken, "same")); !op.Is(err, op.Conflict) || performed != 1 {
			t.Fatalf("performed %d times, error %v", performed, err)
		}
	}
}

func TestAnEffectThatANodeLeftOpenIsUnknown(t *testing.T) {
	r := newRegistry(t)
	performed := 0
	registerStop(r, func() error { performed++; runtime.Goexit(); return nil }) // as a kill would, it never settles
	var killed sync.WaitGroup
	killed.Go(func() { _, _ = r.Handle(t.Context(), stopRequest(operatorToken, "same")) })
	killed.Wait()
	if err := r.Reconcile(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Handle(t.Context(), stopRequest(operatorToken, "same")); !op.Is(err, op.OutcomeUnknown) || performed != 1 {
		t.Errorf("performed %d times, error %v", performed, err)
	}
}

func TestACoordinatorCannotReadTheJournal(t *testing.T) {
	r := newRegistry(t)
	RegisterJournal(r)
	request := Request{Operation: op.ReceiptList.Name, Token: op.CoordinatorToken(operatorToken)}
	if _, err := r.Handle(t.Context(), request); !op.Is(err, op.Denied) {
		t.Errorf("error = %v", err)
	}
}
