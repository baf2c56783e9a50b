package codex

import (
	"context"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/tools"
)

// conversation is one Codex process with one thread. After Open, only the serve goroutine changes it.
type conversation struct {
	launch executor.Launch
	server appServer
	// network holds Codex and its commands, and tools its MCP servers. Each is nil when it is not needed.
	network, tools *sandbox.Box
	// doors has the exits. It is network, where there is one.
	doors *sandbox.Box
	// own is nil when the Session has no tools of Maia's. relay leads to them.
	own    *tools.Own
	relay  *mcpServer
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
			c.server.receiveIdle(frame)
		}
	}
}

// Run implements executor.Conversation. Codex ends its turn to have some questions answered, so one Run may take several.
func (c *conversation) Run(ctx context.Context, prompt executor.Turn, report executor.Reporter) error {
	defer c.own.EndCalls()
	next := inputOf(prompt.Prompt, prompt.Images...)
	for ctx.Err() == nil {
		t := &turn{
			conversation: c, ctx: ctx, input: next, steering: prompt.Steering, outcome: make(chan error, 1),
			items: itemReporter{report: report, meter: agentio.Meter{Report: report}, worktree: c.launch.Worktree},
		}
		select {
		case c.turns <- t:
		case <-c.ended:
			return c.server.failure()
		}
		if err := <-t.outcome; err != nil || len(t.items.questions) == 0 {
			return err
		}
		next = inputOf(answerAsPrompt(ctx, report, t.items.questions))
	}
	return ctx.Err()
}

// Done implements executor.Conversation.
func (c *conversation) Done() <-chan struct{} { return c.server.child.Done() }

// Close implements executor.Conversation.
func (c *conversation) Close() error {
	defer c.closeExits()
	return c.server.child.Close()
}

func (c *conversation) closeExits() {
	for _, box := range []*sandbox.Box{c.doors, c.tools} {
		if box != nil {
			box.Close()
		}
	}
}
