package registry

import (
	"context"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Reconcile settles every effect that a former Node left open. An effect that can tell what became of it says so, and
// the outcome of any other is unknown. Nothing is performed again blindly.
func (r *Registry) Reconcile(ctx context.Context) error {
	open, err := r.Store.Read(ctx, func(tx *store.Tx) ([]journal.Intent, error) { return journal.Intents(tx), nil })
	for _, intent := range open {
		settle := func(c *journal.Change) {
			unknown := op.Errorf(op.OutcomeUnknown, "the Node stopped during %s, so its outcome is unknown", intent.Operation).
				Next("look at %s; to finish the job, run the command again, with no command ID or a new one", intent.Subject)
			c.Settle(intent, op.EffectUnknown, store.Encode(unknown))
		}
		if reconcile := r.reconcilers[intent.Operation]; reconcile != nil {
			if known := reconcile(ctx, intent); known != nil {
				settle = known
			}
		}
		if err := journal.Write(ctx, r.Store, func(c *journal.Change) error { settle(c); return nil }); err != nil {
			return err
		}
	}
	return err
}

// reconciler returns how to settle an intent, or nil when that cannot be known.
type reconciler func(context.Context, journal.Intent) func(*journal.Change)

func (s *Stages[In, Plan, Out]) reconcile(ctx context.Context, intent journal.Intent) func(*journal.Change) {
	out, err := s.Reconcile(ctx, intent.Subject, intent.Note)
	switch {
	case err != nil:
		return func(c *journal.Change) { c.Settle(intent, op.EffectFailed, store.Encode(op.AsError(err))) }
	case out == nil:
		return nil
	}
	return func(c *journal.Change) {
		if s.Recovered != nil {
			s.Recovered(c, intent.Subject, *out)
		}
		c.Settle(intent, op.Applied, store.Encode(out))
	}
}
