package cli

import (
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

func toolCommands() []*Command {
	return []*Command{
		pullCommand(),
		viewed(op.ToolGrant, view.Grants),
		viewed(op.ToolRevoke, view.Grants),
		viewed(op.ToolList, view.Tools),
		viewed(op.ToolForbid, view.Policy("Set")),
		viewed(op.ToolPermit, view.Policy("Removed")),
		viewed(op.ToolRun, view.ToolResult),
	}
}

// runTool is for a command that stands for one tool. Only one that writes is shown to the person first.
func runTool[In, Out any](ctx context.Context, inv *invocation, target op.ToolRunInput, in In, writes bool) (out Out, err error) {
	if target.Arguments, err = wire.Marshal(in); err != nil {
		return out, err
	}
	inv.yes = inv.yes || !writes
	answer, err := perform(ctx, inv, op.ToolRun, target)
	if err == nil && answer.Result == nil {
		err = op.Errorf(op.Conflict, "that was done under this command ID before, and its answer was not kept").Next("look at what it did, or use a new command ID")
	}
	if err != nil {
		return out, err
	}
	return wire.Unmarshal[Out](answer.Result)
}
