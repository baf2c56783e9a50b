package claude

import (
	"context"
	"errors"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/tools"
)

// conversation is one Claude Code process. After Open, only the serve goroutine changes it.
type conversation struct {
	launch  executor.Launch
	process *Process
	child   *agentio.Child
	// Both are nil when the Session has no tools of Maia's.
	tools  *tools.Own
	bridge *toolBridge
	// resumable is set once Claude Code has a transcript, and the Node knows its ID.
	resumable bool

	turns chan *turn
	ended chan struct{} // closed when serve has returned
}

// serve also reads between turns, when nothing is allowed.
func (c *conversation) serve() {
	defer close(c.ended)
	for {
		select {
		case t := <-c.turns:
			t.outcome <- t.run()
		case frame, open := <-c.child.Frames():
			if !open {
				return
			}
			if !c.relayed(frame) && frame.Get("type").Str == "control_request" {
				c.refuse(frame.Get("request_id").Str)
			}
		}
	}
}

// Run implements executor.Conversation.
func (c *conversation) Run(ctx context.Context, prompt executor.Turn, report executor.Reporter) error {
	defer c.tools.EndCalls()
	var content []block
	for _, image := range prompt.Images {
		data, err := agentio.EncodeImage(image)
		if err != nil {
			return err
		}
		content = append(content, block{Type: "image", Source: imageSource{Type: "base64", MediaType: image.MediaType, Data: data}})
	}
	t := &turn{
		conversation: c, ctx: ctx, report: report, steering: prompt.Steering, outcome: make(chan error, 1),
		prompt: append(content, block{Type: "text", Text: prompt.Prompt}),
		open:   map[string]*message{}, asking: map[string]context.CancelFunc{},
		items: itemReporter{report: report, worktree: c.launch.Worktree}, usage: usageReporter{Meter: agentio.Meter{Report: report}},
	}
	select {
	case c.turns <- t:
		return <-t.outcome
	case <-c.ended:
		return c.child.Failure()
	}
}

// Done implements executor.Conversation.
func (c *conversation) Done() <-chan struct{} { return c.child.Done() }

// Close implements executor.Conversation.
func (c *conversation) Close() error { return errors.Join(c.child.Close(), c.process.Close()) }

func (c *conversation) request(body controlBody) {
	c.child.Send(controlRequest{Type: "control_request", ID: newUUID(), Request: body})
}

func (c *conversation) reply(id string, answer verdict) {
	c.child.Send(controlResponse{"control_response", controlReply{Subtype: "success", ID: id, Response: &answer}})
}

func (c *conversation) refuse(id string) {
	c.child.Send(controlResponse{"control_response", controlReply{Subtype: "error", ID: id, Error: "Maia does not answer this request"}})
}
