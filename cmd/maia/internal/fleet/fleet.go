// Package fleet is the view model that the dashboard and the cockpit share: what there is to show, when it has changed,
// and what a person can do about it. All text in it is raw, for each surface to escape in its own way.
package fleet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// Fleet is the work of one Node, or of several that are Merged, as a client sees it. It is safe for concurrent use.
type Fleet struct {
	// Client returns the way to the Node. It is asked for each call, since a new Node may have a new credential.
	Client func() (*client.Client, error)
	// Shell is that of the person who started the surface.
	Shell op.Surroundings
	// Name is that of a Node among several.
	Name string
	// Silence is that of a remote Node.
	Silence remote.Silence

	reach *atomic.Pointer[reach]
	// A merged Fleet has only these: its Nodes, and the one that each ID was found on.
	members []Fleet
	holders *sync.Map
}

// Ask runs a query.
func (f Fleet) Ask[In, Out any](ctx context.Context, o op.Op[In, Out], in In) (out Out, _ error) {
	if f.members != nil || f.isRemote() {
		return askMembers[Out](ctx, f, o.Spec, in)
	}
	node, err := f.Client()
	if err != nil {
		return out, err
	}
	return node.Call(ctx, o, in)
}

func stream[In, Out any](ctx context.Context, f Fleet, o op.Op[In, Out], in In, each func(Out)) error {
	if f.members != nil {
		fields, err := recast[object](in)
		if err == nil {
			f, err = f.Holder(ctx, fields.refs()...)
		}
		if err != nil {
			return err
		}
	}
	node, err := f.Client()
	if err != nil {
		return err
	}
	for record, err := range node.Stream(ctx, o, in) {
		if err != nil {
			return err
		}
		each(record)
	}
	return nil
}

// persist follows a stream again whenever it ends, until the context does or lost says to stop.
func persist(ctx context.Context, follow func() error, lost func(error) (again bool)) {
	const shortest, longest = 50 * time.Millisecond, 2 * time.Second
	for pause := shortest; ; pause = min(2*pause, longest) {
		began := time.Now()
		if err := follow(); ctx.Err() != nil || !lost(err) {
			return
		}
		if time.Since(began) > longest {
			pause = shortest
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}
