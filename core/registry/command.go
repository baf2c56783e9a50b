package registry

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json/v2"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Stages are the steps of a command or an effect. Plan is what passes between them.
type Stages[In, Plan, Out any] struct {
	// Prepare does the I/O that the change needs, before the transaction.
	Prepare func(context.Context, admission.Principal, In) (Plan, error)
	// Discard, if set, undoes a Prepare whose plan was not applied.
	Discard func(Plan)
	// Propose says what a consequential operation would do.
	Propose func(*store.Tx, admission.Principal, Plan) (admission.Proposal, error)

	// Granted names the standing grant that lets a caller who is not the operator run a consequential operation.
	Granted func(*store.Tx, admission.Principal, Plan) (grant string, err error)
	// Apply makes a command's change. In an effect it makes the result, once Perform has succeeded.
	Apply func(*journal.Change, admission.Principal, Plan) (Out, error)

	// Begin admits an effect, in the transaction that records its intent.
	Begin func(*journal.Change, admission.Principal, Plan) error
	// Perform carries an effect out. The caller's leaving does not stop it.
	Perform func(context.Context, Plan) (Out, error)
	// Settle, if set, records what Perform did. Its result is nil when Perform failed.
	Settle func(*journal.Change, Plan, *Out)

	// Note, if set, is stored with the intent, for Reconcile.
	Note func(Plan) []byte
	// Reconcile, if set, is for a new Node: it finds out what became of an effect that was cut off, and finishes one
	// that is safe to. It returns the result, or the error that it failed with, or neither when it cannot tell.
	Reconcile func(ctx context.Context, subject string, note []byte) (*Out, error)
	// Recovered, if set, records a result that Reconcile found.
	Recovered func(c *journal.Change, subject string, out Out)

	// Kept, if set, returns the part of a result that its receipt keeps, and so a replay gets: no credential or content.
	Kept func(Out) Out
	// KeptError, if set, does the same for the error of an effect.
	KeptError func(*op.Error) *op.Error
	// Quick says that Prepare only checks the input, so the transaction's own check for a replay is enough.
	Quick bool
}

// Command registers a command that needs no I/O and no confirmation.
func (r *Registry) Command[In, Out any](o op.Op[In, Out], apply func(*journal.Change, admission.Principal, In) (Out, error)) {
	r.Staged(o, Stages[In, In, Out]{Prepare: AsGiven[In], Apply: apply, Quick: true})
}

// AsGiven is the Prepare of an operation whose plan is its input.
func AsGiven[In any](_ context.Context, _ admission.Principal, in In) (In, error) { return in, nil }

// Staged registers a command or an effect.
func (r *Registry) Staged[In, Plan, Out any](o op.Op[In, Out], stages Stages[In, Plan, Out]) {
	kind := op.Command
	if stages.Perform != nil {
		kind = op.Effect
	}
	if (o.Risk == op.Consequential) != (stages.Propose != nil) {
		panic(o.Name + " needs a Propose stage exactly when it is consequential")
	}
	if o.Risk == op.Consequential && (len(o.Callers) > 0) != (stages.Granted != nil) {
		panic(o.Name + " needs a Granted stage exactly when others than the operator may call it")
	}
	r.reconcilers[o.Name] = stages.reconciler()
	r.register(o.Spec, kind, func(ctx context.Context, caller admission.Principal, in In, request Request) ([]byte, error) {
		if len(request.CommandID) > op.MaxCommandIDBytes {
			return nil, op.Errorf(op.TooLarge, "a command ID has at most %d bytes", op.MaxCommandIDBytes).Next("use a shorter one, such as a UUID")
		}
		c := call[In, Plan, Out]{r, stages, caller, request.Confirmation, journal.Command{
			Actor: caller.Actor, ID: request.CommandID, Operation: o.Name,
			InputDigest: r.key.Digest("input", o.Name, string(store.Encode(withoutSurroundings(o.Spec, in)))),
		}}
		if c.command.ID == "" {
			c.command.ID = rand.Text()
		}
		if request.Preview {
			return c.preview(ctx, in)
		}
		return c.run(ctx, in)
	})
}

type call[In, Plan, Out any] struct {
	*Registry
	stages       Stages[In, Plan, Out]
	caller       admission.Principal
	confirmation string
	command      journal.Command
}

func (c call[In, Plan, Out]) preview(ctx context.Context, in In) ([]byte, error) {
	plan, err := c.stages.Prepare(ctx, c.caller, in)
	if err != nil {
		return nil, err
	}
	defer c.discard(plan)
	return c.Store.Read(ctx, func(tx *store.Tx) ([]byte, error) {
		proposal, err := c.stages.Propose(tx, c.caller, plan)
		if err != nil {
			return nil, err
		}
		return store.Encode(c.key.Preview(c.command, proposal, tx.Now)), nil
	})
}

func (c call[In, Plan, Out]) run(ctx context.Context, in In) ([]byte, error) {
	if !c.stages.Quick { // the world may have changed since, so a replay must not depend on Prepare
		if result, seen, err := c.replay(ctx); seen || err != nil {
			return result, err
		}
	}
	if c.stages.Propose != nil && c.caller.Role == op.Operator && c.confirmation == "" {
		return nil, op.Errorf(op.ConfirmationRequired, "%s is consequential, and was not confirmed", c.command.Operation).
			Next("pass --yes, or pipe --dry-run --json into --confirm-stdin")
	}
	plan, err := c.stages.Prepare(ctx, c.caller, in)
	if err != nil {
		if result, seen, replayed := c.replay(ctx); seen { // what was valid then may not be now
			return result, replayed
		}
		return nil, err
	}

	var (
		seen   bool
		result []byte
		intent journal.Intent
	)
	err = journal.Write(ctx, c.Store, func(change *journal.Change) error {
		if _, seen = journal.Recall(change.Tx, c.command); seen {
			return nil
		}
		if err := c.confirm(change, plan); err != nil {
			return err
		}
		if c.stages.Perform != nil {
			if err := c.stages.Begin(change, c.caller, plan); err != nil {
				return err
			}
			var note []byte
			if c.stages.Note != nil {
				note = c.stages.Note(plan)
			}
			intent = change.Intend(c.command, note)
			return nil
		}
		out, err := c.stages.Apply(change, c.caller, plan)
		if err == nil {
			result = store.Encode(out)
			change.Prove(c.command, c.kept(out, result))
		}
		return err
	})
	switch {
	case err != nil:
		c.discard(plan)
		return nil, err
	case seen:
		c.discard(plan)
		result, _, err = c.replay(ctx)
		return result, err
	case c.stages.Perform != nil:
		return c.perform(context.WithoutCancel(ctx), plan, intent)
	}
	return result, nil
}

func (c call[In, Plan, Out]) confirm(change *journal.Change, plan Plan) error {
	if c.stages.Propose == nil {
		return nil
	}
	if c.caller.Role != op.Operator {
		grant, err := c.stages.Granted(change.Tx, c.caller, plan)
		change.Under(grant)
		return err
	}
	proposal, err := c.stages.Propose(change.Tx, c.caller, plan)
	if err != nil {
		return err
	}
	return c.key.Confirm(c.command, proposal, c.confirmation, change.Now)
}

func (c call[In, Plan, Out]) kept(out Out, whole []byte) []byte {
	if c.stages.Kept == nil {
		return whole
	}
	return store.Encode(c.stages.Kept(out))
}

func (c call[In, Plan, Out]) perform(ctx context.Context, plan Plan, intent journal.Intent) (result []byte, _ error) {
	out, failure := c.stages.Perform(ctx, plan)
	settle := func(change *journal.Change, done *Out, outcome op.Outcome, kept []byte) error {
		if c.stages.Settle != nil {
			c.stages.Settle(change, plan, done)
		}
		change.Settle(intent, outcome, kept)
		return nil
	}
	var err error
	if failure == nil {
		err = journal.Insist(ctx, c.Store, func(change *journal.Change) error {
			if c.stages.Apply != nil {
				if out, failure = c.stages.Apply(change, c.caller, plan); failure != nil {
					return failure
				}
			}
			result = store.Encode(out)
			return settle(change, &out, op.Applied, c.kept(out, result))
		})
	}
	if failure != nil {
		outcome, kept := op.EffectFailed, op.AsError(failure)
		if c.stages.KeptError != nil {
			kept = c.stages.KeptError(kept)
		}
		if op.Is(failure, op.OutcomeUnknown) {
			outcome = op.EffectUnknown
		}
		err = journal.Insist(ctx, c.Store, func(change *journal.Change) error {
			return settle(change, nil, outcome, store.Encode(kept))
		})
	}
	if err != nil {
		return nil, op.Errorf(op.OutcomeUnknown, "%s ran, but its outcome could not be recorded: %v", c.command.Operation, err).
			Next("look at %s before running it again", intent.Subject)
	}
	return result, failure
}

// replay returns the first outcome of a command that was seen before. It waits for an effect that is under way.
func (c call[In, Plan, Out]) replay(ctx context.Context) (result []byte, seen bool, err error) {
	past, err := c.Store.Await(ctx, journal.Appended, func(tx *store.Tx) (past journal.Past, _ bool, _ error) {
		if past, seen = journal.Recall(tx, c.command); seen && !bytes.Equal(past.InputDigest, c.command.InputDigest) {
			return past, true, op.Errorf(op.Conflict, "the command ID %q was already used with other input", c.command.ID).
				Next("use a new command ID for a new command")
		}
		return past, past.Outcome != op.Intended, nil
	})
	if err != nil || !seen || past.Outcome == op.Applied {
		return past.Result, seen, err
	}
	failure := new(op.Error)
	if err := json.Unmarshal(past.Result, failure); err != nil {
		return nil, true, err
	}
	return nil, true, failure
}

func (c call[In, Plan, Out]) discard(plan Plan) {
	if c.stages.Discard != nil {
		c.stages.Discard(plan)
	}
}
