package cli

import (
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

func adoptionCommands() []*Command {
	return []*Command{
		command[op.Page[op.Conversation]](*op.SessionDiscover.Spec, func(ctx context.Context, inv *invocation, in op.SessionDiscoverInput) error {
			inv.node.mayStart = true // it may be a new user's first command
			return relay(ctx, inv, op.SessionDiscover, in, view.Conversations)
		}),
		command[op.Created](*op.SessionAdopt.Spec, func(ctx context.Context, inv *invocation, in op.SessionAdoptInput) error {
			return relayApproving(ctx, inv, op.SessionAdopt, in, view.Adopted)
		}),
	}
}
