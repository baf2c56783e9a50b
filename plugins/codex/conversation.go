package codex

import (
	"context"

	"github.com/maiaos/maia/sdk/executor"
)

// conversation is one Codex process with one thread. After Open, only the serve goroutine changes it.
type conversation struct {
	launch executor.Launch
	server appServer
	thread string
	// resumable is set once Codex has stored the thread, and the Node knows its ID.
	resumable bool

	turns chan *turn
	ended chan struct{} // closed when serve has returned
}

// serve reads Codex between turns too, so that it never blocks on its output or on an unanswered request.
func (c *conversation) serve() {
	defer close(c.ended)
	for {
		select {
		case t := <-c.turns:
			t.outcome <- t.run()
		case frame, open := <-c.server.child.Frames():
			if !open {
				return
			}
			c.server.receive(frame)
		}
	}
}

// Run implements executor.Conversation.
func (c *conversation) Run(ctx context.Context, prompt executor.Turn, report executor.Reporter) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t := &turn{
		conversation: c, ctx: ctx, prompt: prompt.Prompt, outcome: make(chan error, 1),
		items: itemReporter{report: report, worktree: c.launch.Worktree},
	}
	select {
	case c.turns <- t:
		return <-t.outcome
	case <-c.ended:
		return c.server.child.Failure()
	}
}

// Done implements executor.Conversation.
func (c *conversation) Done() <-chan struct{} { return c.server.child.Done() }

// Close implements executor.Conversation.
func (c *conversation) Close() error { return c.server.child.Close() }
