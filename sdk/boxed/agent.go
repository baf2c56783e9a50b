package boxed

import (
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
)

// Agent is a long-lived agent in a Box, which speaks one JSON object per line.
type Agent struct {
	*Box
	Child *agentio.Child
	title string
}

// Start runs the agent and greets it, within a minute. On an error, the Box is closed.
func (b *Box) Start(ctx context.Context, title string, how Invocation, greet func(context.Context, *Agent) error) error {
	child, err := agentio.Start(title, b.Command(context.Background(), how))
	if err != nil {
		b.Close()
		return err
	}
	agent := &Agent{b, child, title}
	bounded, cancel := agentio.WithStartLimit(ctx)
	defer cancel()
	if err = greet(bounded, agent); err == nil {
		return nil
	}
	agent.Close()
	return agentio.LaunchFailure(title, err)
}

// Done is closed when the agent has exited.
func (a *Agent) Done() <-chan struct{} { return a.Child.Done() }

// Close ends the agent, everything that it started, and the Box.
func (a *Agent) Close() error { return errors.Join(a.Child.Close(), a.Box.Close()) }

// ReadUntil passes each frame to last, until that says that it was the one to wait for.
func (a *Agent) ReadUntil(ctx context.Context, last func(frame gjson.Result) bool) error {
	for {
		select {
		case frame, open := <-a.Child.Frames():
			if !open {
				return a.Child.Failure()
			}
			if last(frame) {
				return nil
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Follow is ReadUntil for a turn. At an interrupt, or once the gateway has failed for good, it calls stop, reads on
// for a moment, and returns that cause. An agent that has not wound down by then is killed.
func (a *Agent) Follow(ctx context.Context, last func(frame gjson.Result) bool, stop func()) error {
	ctx, release := a.Gateway.Guard(ctx)
	defer release()
	defer a.own.EndCalls()
	err := a.ReadUntil(ctx, last)
	if err == nil || ctx.Err() == nil {
		return err
	}
	grace, cancel := context.WithTimeout(context.Background(), agentio.StopLimit)
	defer cancel()
	go stop() // a stuck agent may not be reading
	if a.ReadUntil(grace, last) != nil {
		a.Child.Kill()
	}
	return context.Cause(ctx)
}
