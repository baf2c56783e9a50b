package cli

import (
	"context"
	"os"

	"github.com/maiaos/maia/cmd/maia/internal/dashboard"
	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/sdk/op"
)

type dashboardInput struct {
	Plain bool `json:"plain,omitzero" jsonschema:"print one snapshot, as it does when there is no terminal"`
}

func dashboardCommand() *Command {
	return command[fleet.Overview](op.Spec{
		Name: "dashboard", Summary: "Watch and steer every Session in the terminal, with what needs you first", Example: "maia dashboard",
	}, runDashboard)
}

func runDashboard(ctx context.Context, inv *invocation, in dashboardInput) error {
	interactive := !in.Plain && !inv.json && inv.stdin.terminal && inv.out.Redraws()
	inv.node.mayStart = interactive
	if _, err := query(ctx, inv, op.NodeStatus, op.None{}); err != nil {
		return err
	}
	work := fleet.Fleet{Client: inv.node.open, Shell: inv.surroundings()}
	if interactive {
		here, _ := os.Getwd() // without one, a new task goes to a Project that the Node knows
		return dashboard.Run(ctx, work, here)
	}
	overview, err := work.Overview(ctx)
	if err != nil {
		return err
	}
	return show(inv, overview, dashboard.Snapshot)
}
