package registry

import (
	"context"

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
	checkStages(o.Spec, stages.Propose != nil, stages.Granted != nil)
	if stages.Reconcile != nil {
		r.reconcilers[o.Name] = stages.reconcile
	}
	kind := op.Command
	if stages.Perform != nil {
		kind = op.Effect
	}
	r.register(o.Spec, kind, func(ctx context.Context, caller admission.Principal, in In, request Request) ([]byte, error) {
		c := call{Registry: r, spec: o.Spec, job: &typedJob[In, Plan, Out]{stages: &stages, caller: caller, in: in}, quick: stages.Quick, caller: caller}
		return c.answer(ctx, request, store.Encode(withoutSurroundings(o.Spec, in)))
	})
}

func checkStages(spec *op.Spec, proposes, grants bool) {
	if (spec.Risk == op.Consequential) != proposes {
		panic(spec.Name + " needs a Propose stage exactly when it is consequential")
	}
	if proposes && (len(spec.Callers) > 0) != grants {
		panic(spec.Name + " needs a Granted stage exactly when others than the operator may call it")
	}
}

// typedJob carries one call's input, plan and result from stage to stage.
type typedJob[In, Plan, Out any] struct {
	stages *Stages[In, Plan, Out]
	caller admission.Principal
	in     In
	plan   Plan
	out    Out
}

func (j *typedJob[In, Plan, Out]) prepare(ctx context.Context) (err error) {
	j.plan, err = j.stages.Prepare(ctx, j.caller, j.in)
	return err
}

func (j *typedJob[In, Plan, Out]) discard() {
	if j.stages.Discard != nil {
		j.stages.Discard(j.plan)
	}
}

func (j *typedJob[In, Plan, Out]) propose(tx *store.Tx) (admission.Proposal, error) {
	return j.stages.Propose(tx, j.caller, j.plan)
}

func (j *typedJob[In, Plan, Out]) granted(tx *store.Tx) (string, error) {
	return j.stages.Granted(tx, j.caller, j.plan)
}

func (j *typedJob[In, Plan, Out]) begin(c *journal.Change) (note []byte, err error) {
	if err = j.stages.Begin(c, j.caller, j.plan); err == nil && j.stages.Note != nil {
		note = j.stages.Note(j.plan)
	}
	return note, err
}

func (j *typedJob[In, Plan, Out]) perform(ctx context.Context) (err error) {
	j.out, err = j.stages.Perform(ctx, j.plan)
	return err
}

func (j *typedJob[In, Plan, Out]) apply(c *journal.Change) (result, kept []byte, err error) {
	if j.stages.Apply != nil {
		if j.out, err = j.stages.Apply(c, j.caller, j.plan); err != nil {
			return nil, nil, err
		}
	}
	if result = store.Encode(j.out); j.stages.Kept != nil {
		return result, store.Encode(j.stages.Kept(j.out)), nil
	}
	return result, result, nil
}

func (j *typedJob[In, Plan, Out]) settle(c *journal.Change, succeeded bool) {
	if j.stages.Settle != nil && succeeded {
		j.stages.Settle(c, j.plan, &j.out)
	} else if j.stages.Settle != nil {
		j.stages.Settle(c, j.plan, nil)
	}
}

func (j *typedJob[In, Plan, Out]) keptError(failure *op.Error) *op.Error {
	if j.stages.KeptError == nil {
		return failure
	}
	return j.stages.KeptError(failure)
}
