package cli

import (
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

type goalInput struct {
	op.GoalSetInput
	detachable
}

// unattendedCommands set goals and budgets, share out accounts, and show what waits.
func unattendedCommands() []*Command {
	return []*Command{
		command[op.Session](*op.GoalSet.Spec, func(ctx context.Context, inv *invocation, in goalInput) error {
			return queueTurn(ctx, inv, op.GoalSet, in.GoalSetInput, in.Detach, "Set the goal of")
		}),
		viewed(op.GoalPause, view.Accepted("Paused the goal of")),
		viewed(op.BudgetSet, view.BudgetChanged("Set")),
		viewed(op.BudgetRemove, view.BudgetChanged("Removed")),
		viewed(op.BudgetList, view.Budgets),
		viewed(op.NodeUsage, view.Usage),
		viewed(op.NodeQueue, view.Queue),
		loginCommand(),
		viewed(op.ConnectionShow, view.Connection),
		viewed(op.ConnectionGrant, view.Connection),
		viewed(op.ConnectionRevoke, view.Connection),
		viewed(op.ConnectionPool, view.Pool),
		viewed(op.ConnectionResume, view.ConnectionChanged("Resumed")),
		viewed(op.ProjectDrain, view.ProjectState),
		viewed(op.ProjectArchive, view.ProjectState),
		viewed(op.ProjectRestore, view.ProjectState),
		viewed(op.ProjectRelocate, view.ProjectState),
	}
}
