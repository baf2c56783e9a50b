package cli

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"

	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// link is the way to the Node. It is safe for concurrent use.
type link struct {
	// mayStart lets a call start the Node when none runs.
	mayStart bool
	// coordinator calls with that credential, and not the operator's.
	coordinator bool
	// remote is set when the Node is on another machine.
	remote *remote.Bridge

	mu     sync.Mutex
	client *client.Client
}

// startsNode reports whether a command is worth starting a Node for.
func startsNode(spec *op.Spec) bool { return spec.Writes() && spec.Name != op.NodeStop.Name }

// ownToken is the credential that the caller has in place of the operator's, if any.
func ownToken() string { return strings.TrimSpace(os.Getenv("MAIA_TOKEN")) }

func (l *link) open() (*client.Client, error) {
	if l.remote != nil {
		return l.remote.Client, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client != nil {
		return l.client, nil
	}
	dir, err := home.Locate()
	if err != nil {
		return nil, err
	}
	switch token := ownToken(); {
	case token != "":
		l.client = client.New(dir.Socket(), token)
	case l.coordinator:
		l.client, err = client.OpenAsCoordinator(dir)
	default:
		l.client, err = client.Open(dir)
	}
	return l.client, err
}

// ensure returns once a Node is ready, and reports whether it had to start one.
func (l *link) ensure(ctx context.Context, flags ...string) (started bool, err error) {
	if l.remote != nil {
		return false, l.remote.Ensure(ctx)
	}
	dir, err := home.Locate()
	if err != nil {
		return false, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.client = nil // the new Node may have a new token
	return daemon.Ensure(ctx, dir, flags...)
}

// recover makes a call that has lost its Node worth another try. It starts one only in place of one that left its executors running.
func (l *link) recover(ctx context.Context, lost error) error {
	if l.remote != nil {
		return l.remote.Recover(ctx, lost)
	} else if dir, _ := home.Locate(); !daemon.WasKilled(dir) { // the call has located it already
		return lost
	}
	_, err := l.ensure(ctx)
	return err
}

// attempt makes one call, to whatever Node there is.
func attempt[T any](l *link, try func(*client.Client) (T, error)) (result T, err error) {
	c, err := l.open()
	if err != nil {
		return result, err
	}
	return try(c)
}

// reach makes a call, and makes it again after starting the Node if that is what it lacked.
// The call comes first, so that finding a running Node costs nothing.
func reach[T any](ctx context.Context, l *link, spec *op.Spec, try func(*client.Client) (T, error)) (T, error) {
	result, err := attempt(l, try)
	// A command is one transaction under one ID, so sending it again settles whether the first was applied.
	unanswered := spec.Kind == op.Command && op.Is(err, op.OutcomeUnknown)
	if !l.mayStart || !unanswered && !op.Is(err, op.NoNode) {
		return result, err
	}
	if _, unstarted := l.ensure(ctx); unstarted != nil {
		if unanswered {
			return result, err
		}
		return result, unstarted
	}
	return attempt(l, try)
}

// query runs an operation that only reads.
func query[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In) (Out, error) {
	return call(ctx, inv, o, in, "")
}

// call runs an operation under a command ID, or under a new one when that is empty.
func call[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In, commandID string, options ...client.Option) (Out, error) {
	if o.Writes() {
		options = append(options, client.WithCommandID(cmp.Or(commandID, client.NewCommandID())))
	}
	return reach(ctx, &inv.node, o.Spec, func(c *client.Client) (Out, error) { return c.Call(ctx, o, in, options...) })
}

// stream hands each record of a stream to each, until either fails.
func stream[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In, each func(Out) error) error {
	c, err := inv.node.open()
	if err != nil {
		return err
	}
	for record, err := range c.Stream(ctx, o, in) {
		if err == nil {
			err = each(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lastRecord follows a stream across restarts of the Node, and returns its last record.
func lastRecord[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In, each func(Out)) (last Out, err error) {
	err = inv.reconnecting(ctx, func() error {
		return stream(ctx, inv, o, in, func(record Out) error {
			last = record
			each(record)
			return nil
		})
	})
	return last, err
}
