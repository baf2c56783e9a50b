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

// job is an operation's Stages with their types put away, so that a call's path is compiled once, not for each operation.
type job interface {
	prepare(context.Context) error
	discard()
	propose(*store.Tx) (admission.Proposal, error)
	granted(*store.Tx) (grant string, err error)
	begin(*journal.Change) (note []byte, err error)
	perform(context.Context) error
	apply(*journal.Change) (result, kept []byte, err error)
	settle(c *journal.Change, succeeded bool)
	keptError(*op.Error) *op.Error
}

// call takes one command or effect through its stages.
type call struct {
	*Registry
	job
	spec         *op.Spec
	quick        bool
	caller       admission.Principal
	confirmation string
	command      journal.Command
}

func (c call) answer(ctx context.Context, request Request, input []byte) ([]byte, error) {
	if len(request.CommandID) > op.MaxCommandIDBytes {
		return nil, op.Errorf(op.TooLarge, "a command ID has at most %d bytes", op.MaxCommandIDBytes).Next("use a shorter one, such as a UUID")
	}
	c.confirmation = request.Confirmation
	c.command = journal.Command{
		Actor: c.caller.Actor, ID: request.CommandID, Operation: c.spec.Name, InputDigest: c.key.Digest("input", c.spec.Name, string(input)),
	}
	if c.command.ID == "" {
		c.command.ID = rand.Text()
	}
	if request.Preview {
		return c.preview(ctx)
	}
	return c.run(ctx)
}

func (c call) preview(ctx context.Context) ([]byte, error) {
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	defer c.discard()
	return c.Store.Read(ctx, func(tx *store.Tx) ([]byte, error) {
		proposal, err := c.propose(tx)
		if err != nil {
			return nil, err
		}
		return store.Encode(c.key.Preview(c.command, proposal, tx.Now)), nil
	})
}

func (c call) run(ctx context.Context) ([]byte, error) {
	if !c.quick { // the world may have changed since, so a replay must not depend on Prepare
		if result, seen, err := c.replay(ctx); seen || err != nil {
			return result, err
		}
	}
	if c.spec.Risk == op.Consequential && c.caller.Role == op.Operator && c.confirmation == "" {
		return nil, op.Errorf(op.ConfirmationRequired, "%s is consequential, and was not confirmed", c.command.Operation).
			Next("pass --yes, or pipe --dry-run --json into --confirm-stdin")
	}
	if err := c.prepare(ctx); err != nil {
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
	err := journal.Write(ctx, c.Store, func(change *journal.Change) (err error) {
		if _, seen = journal.Recall(change.Tx, c.command); seen {
			return nil
		}
		if err := c.confirm(change); err != nil {
			return err
		}
		if c.spec.Kind == op.Effect {
			note, err := c.begin(change)
			if err == nil {
				intent = change.Intend(c.command, note)
			}
			return err
		}
		var kept []byte
		if result, kept, err = c.apply(change); err == nil {
			change.Prove(c.command, kept)
		}
		return err
	})
	switch {
	case err != nil:
		c.discard()
		return nil, err
	case seen:
		c.discard()
		result, _, err = c.replay(ctx)
		return result, err
	case c.spec.Kind == op.Effect:
		return c.carryOut(context.WithoutCancel(ctx), intent)
	}
	return result, nil
}

func (c call) confirm(change *journal.Change) error {
	if c.spec.Risk != op.Consequential {
		return nil
	}
	if c.caller.Role != op.Operator {
		grant, err := c.granted(change.Tx)
		change.Under(grant)
		return err
	}
	proposal, err := c.propose(change.Tx)
	if err != nil {
		return err
	}
	return c.key.Confirm(c.command, proposal, c.confirmation, change.Now)
}

// carryOut performs an effect, and settles its intent.
func (c call) carryOut(ctx context.Context, intent journal.Intent) (result []byte, err error) {
	failure := c.perform(ctx)
	if failure == nil {
		err = journal.Insist(ctx, c.Store, func(change *journal.Change) error {
			var kept []byte
			if result, kept, failure = c.apply(change); failure == nil {
				c.settle(change, true)
				change.Settle(intent, op.Applied, kept)
			}
			return failure
		})
	}
	if failure != nil {
		outcome := op.EffectFailed
		if op.Is(failure, op.OutcomeUnknown) {
			outcome = op.EffectUnknown
		}
		err = journal.Insist(ctx, c.Store, func(change *journal.Change) error {
			c.settle(change, false)
			change.Settle(intent, outcome, store.Encode(c.keptError(op.AsError(failure))))
			return nil
		})
	}
	if err != nil {
		return nil, op.Errorf(op.OutcomeUnknown, "%s ran, but its outcome could not be recorded: %v", c.command.Operation, err).
			Next("look at %s before running it again", intent.Subject)
	}
	return result, failure
}

// replay returns the first outcome of a command that was seen before. It waits for an effect that is under way.
func (c call) replay(ctx context.Context) (result []byte, seen bool, err error) {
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
