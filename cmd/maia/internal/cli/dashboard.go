package cli

import (
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/dashboard"
	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/host/remote"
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
	work, err := inv.shownFleet(remote.Operator)
	if err != nil {
		return err
	}
	if _, err := query(ctx, inv, op.NodeStatus, op.None{}); err != nil && inv.bridges == nil { // among several, it is shown as down
		return err
	}
	if interactive {
		return dashboard.Run(ctx, work, inv.here())
	}
	overview, err := work.Overview(ctx)
	if err != nil {
		return err
	}
	return show(inv, overview, dashboard.Snapshot)
}
