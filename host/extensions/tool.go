package extensions

import (
	"cmp"
	"context"
	"errors"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
)

// toolCall is a call that was checked, and is checked again in the transaction of its receipt.
type toolCall struct {
	op.ToolRunInput
	extension.Use
}

func (m *Manager) registerTools() {
	check := func(tx *store.Tx, caller admission.Principal, call *toolCall) (err error) {
		call.Use, err = m.Service.PlanUse(tx, caller, call.ToolRunInput)
		return cmp.Or(err, call.CheckReady())
	}
	m.registry.Staged(op.ToolRun, registry.Stages[op.ToolRunInput, *toolCall, op.ToolResult]{
		Prepare: func(_ context.Context, _ admission.Principal, in op.ToolRunInput) (*toolCall, error) {
			if in.Arguments != nil {
				in.Arguments = op.JSON(m.machine.Mask.Apply(string(in.Arguments))) // they may be published
			}
			return &toolCall{ToolRunInput: in}, nil
		},
		Propose: func(tx *store.Tx, caller admission.Principal, call *toolCall) (admission.Proposal, error) {
			err := check(tx, caller, call)
			return call.Proposal(), err
		},
		Granted: func(tx *store.Tx, caller admission.Principal, call *toolCall) (string, error) {
			err := check(tx, caller, call)
			return call.Grant, err
		},
		Begin: func(c *journal.Change, _ admission.Principal, call *toolCall) error {
			c.Emit("tool.called", cmp.Or(call.Call.Session, call.ID), call.Name+" "+call.Tool)
			return nil
		},
		Perform:   m.callTool,
		Kept:      func(op.ToolResult) op.ToolResult { return op.ToolResult{} },
		KeptError: withoutWords,
	})
}

// callTool makes a call again only when its tool says that this is safe.
func (m *Manager) callTool(ctx context.Context, call *toolCall) (op.ToolResult, error) {
	safe := call.Spec.Repeatable || !call.Spec.Writes
	for tries := 1; ; tries++ {
		r, err := m.current(call.ID)
		var reply abi.Reply
		if err == nil {
			reply, err = r.call(ctx, abi.Request{Tool: &call.Call})
		}
		switch _, cut := errors.AsType[cutOff](err); {
		case err == nil:
			return op.ToolResult{Result: op.JSON(m.machine.Mask.Apply(string(reply.Tool.Result)))}, nil
		case safe && m.alive.Err() != nil:
			return op.ToolResult{}, op.Errorf(op.NoNode, "the Node is stopping").Next("try again")
		case safe && tries < 3 && (cut && !op.Is(err, op.Timeout) || r != nil && r.alive.Err() != nil):
		case cut && call.Spec.Writes:
			return op.ToolResult{}, op.Errorf(op.OutcomeUnknown, "%s ended during the call: %s", call.Name, m.machine.Mask.Apply(err.Error())).
				Next("find out whether it took effect before you call it again")
		default:
			failure := *op.AsError(err)
			failure.Message, failure.Hint = m.machine.Mask.Apply(failure.Message), cmp.Or(m.machine.Mask.Apply(failure.Hint), "read `maia extension logs "+call.Name+"`")
			return op.ToolResult{}, &failure
		}
	}
}
