package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/op"
)

// listEveryNode prints a page from each Node: as one list for --json, and otherwise under each Node's name.
func listEveryNode[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In, render func(*screen.Screen, Out)) error {
	all, err := inv.everyNode(remote.Operator)
	if err != nil {
		return err
	}
	listing, err := all.List(ctx, o.Spec, in)
	if err != nil {
		return err
	}
	return show(inv, listing, func(s *screen.Screen, listing fleet.Listing) {
		for i, answer := range listing.Pages {
			if i > 0 {
				s.Line()
			}
			if page, err := fleet.PageOf[Out](answer); answer.Error != nil || err != nil {
				view.NodeDown(s, answer.Node, cmp.Or(answer.Error, op.AsError(err)))
			} else {
				s.Line(screen.Bold.Of(answer.Node))
				render(s, page)
			}
		}
		view.More(s, listing.Next)
	})
}

type watchInput struct {
	op.EventWatchInput
	After []string `json:"after,omitzero" jsonschema:"with --all-nodes: go on after this event of one Node, as NODE=SEQ; repeat it for more"`
}

func watchCommand() *Command { return command[fleet.NodeEvent](*op.EventWatch.Spec, watchEvents) }

// watchEvents outlasts the loss of a remote Node, with a cursor for each.
func watchEvents(ctx context.Context, inv *invocation, in watchInput) error {
	switch {
	case in.After != nil && !inv.allNodes:
		return usageError("event watch", "--after goes with --all-nodes; for one Node, give --from")
	case !inv.allNodes && inv.node.remote == nil:
		return relay(ctx, inv, op.EventWatch, in.EventWatchInput, view.Event)
	}
	watched, err := inv.everyNode(remote.Operator)
	if err == nil && !inv.allNodes {
		watched = fleet.Merged(remoteFleet(inv.node.remote))
		_, err = query(ctx, inv, op.NodeStatus, op.None{})
	}
	if err != nil {
		return err
	}
	places := map[string]int64{}
	for _, place := range in.After {
		node, number, _ := strings.Cut(place, "=")
		seq, err := strconv.ParseInt(number, 10, 64)
		if err != nil || seq < 0 || node != remote.Local && inv.bridges[node] == nil {
			return usageError("event watch", "--after takes a Node of `maia node list` and a number, as in box=42, not %.80q", place)
		}
		places[node] = seq + 1
	}
	for event := range watched.Events(ctx, func(node string) int64 { return cmp.Or(places[node], in.From) }) {
		if err := show(inv, event, func(s *screen.Screen, e fleet.NodeEvent) { view.NodeEvent(s, e.Node, e.Event) }); err != nil {
			return err
		}
	}
	return nil
}
