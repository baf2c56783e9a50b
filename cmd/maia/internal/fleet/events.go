package fleet

import (
	"context"
	"iter"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// The types of the events that say what has become of a Node. They are never stored, and have no Seq.
const (
	NodeDown = "node.down"
	NodeUp   = "node.up"
)

// NodeEvent is an event of one Node.
type NodeEvent struct {
	Node string `json:"node,omitzero" jsonschema:"on a remote Node, or with --all-nodes"`
	op.Event
}

// observer hears of one Node: that it answers, each event, and each new reason why it does not.
type observer struct {
	up    func()
	event func(op.Event)
	lost  func(*op.Error)
}

// follow reads one Node's events from a place, or else from now, until the context ends. After a loss it reads on where it was.
func (f Fleet) follow(ctx context.Context, from int64, o observer) {
	var said string
	persist(ctx, func() error {
		newest, err := f.Ask(ctx, op.EventList, op.JournalQuery{Limit: 1})
		if err != nil {
			return err
		}
		next := int64(1)
		if len(newest.Items) > 0 {
			next = newest.Items[0].Seq + 1
		}
		if from == 0 || from > next { // a restored journal is shorter
			from = next
		}
		said = ""
		o.up()
		return stream(ctx, f, op.EventWatch, op.EventWatchInput{From: from}, func(event op.Event) {
			from = event.Seq + 1
			o.event(event)
		})
	}, func(err error) bool {
		if lost := f.Place(err); lost.Message != said {
			said = lost.Message
			o.lost(lost)
		}
		return true
	})
}

// Events yields those of every Node as they come, each Node's in their order and from the place that from gives for it.
func (f Fleet) Events(ctx context.Context, from func(node string) int64) iter.Seq[NodeEvent] {
	return func(yield func(NodeEvent) bool) {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		events := make(chan NodeEvent)
		for _, member := range f.members {
			send := func(event op.Event) {
				select {
				case events <- NodeEvent{member.Name, event}:
				case <-ctx.Done():
				}
			}
			down := false
			turn := func(isDown bool, kind, detail string) {
				if down != isDown {
					send(op.Event{At: time.Now().UTC(), Type: kind, Subject: member.Name, Detail: detail})
				}
				down = isDown
			}
			go member.follow(ctx, from(member.Name), observer{
				event: send, up: func() { turn(false, NodeUp, "") }, lost: func(why *op.Error) { turn(true, NodeDown, why.Message) },
			})
		}
		for {
			select {
			case event := <-events:
				if !yield(event) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}
