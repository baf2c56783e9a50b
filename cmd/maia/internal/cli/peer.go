package cli

import (
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/plugins/a2a"
	"github.com/maiaos/maia/sdk/op"
)

// peerCommands call the tools of the A2A extension.
func peerCommands() []*Command {
	return []*Command{
		peerCommand[a2a.Enrolment](a2a.AddPeer, view.PeerEnrolled, op.Spec{
			Name: "peer.add", Summary: "Enrol an outside agent as an A2A peer, and show its credential once",
			Kind: op.Effect, Risk: op.Consequential, Example: "maia peer add acme --agent fixer",
		}),
		peerCommand[op.None](a2a.ListPeers, view.PeerStandings, op.Spec{
			Name: "peer.list", Summary: "List the A2A peers, with what they use of their caps",
			Kind: op.Query, Risk: op.Read, Example: "maia peer list",
		}),
		peerCommand[a2a.PeerRef](a2a.RemovePeer, view.PeerRemoved, op.Spec{
			Name: "peer.remove", Summary: "End an A2A peer's credential, and cancel its open tasks",
			Kind: op.Effect, Risk: op.Consequential, Example: "maia peer remove acme",
		}),
	}
}

func peerCommand[In, Out any](tool string, render func(*screen.Screen, Out), spec op.Spec) *Command {
	return command[Out](spec, func(ctx context.Context, inv *invocation, in In) error {
		if tool == a2a.AddPeer {
			if err := inv.admitBuiltIn(ctx, a2a.Name); err != nil {
				return err
			}
		}
		result, err := runTool[In, Out](ctx, inv, op.ToolRunInput{Extension: a2a.Name, Tool: tool}, in, spec.Writes())
		if err != nil {
			return err
		}
		return show(inv, result, render)
	})
}
