// Package claude drives Anthropic's Claude Code through stream-json and its control protocol.
package claude

import (
	"context"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/tools"
)

const (
	title        = "Claude Code"
	homeVariable = "CLAUDE_CONFIG_DIR"
	homeFolder   = ".claude"
	loginCommand = "claude auth login"
)

type claude struct{}

// New returns the Claude Code executor.
func New() executor.Executor { return claude{} }

// Open implements executor.Executor.
func (claude) Open(ctx context.Context, launch executor.Launch) (executor.Conversation, error) {
	if launch.Thread != "" && !hasTranscript(launch, launch.Thread) {
		return nil, &op.Failure{
			Reason: op.LaunchFailed, Message: title + " no longer has this conversation", Hint: "start a new Session with `maia run`",
		}
	}
	own := tools.Open(&launch)
	process, err := Prepare(launch)
	if err != nil {
		return nil, err
	}
	c := &conversation{
		launch: launch, process: process, tools: own, resumable: launch.Thread != "", turns: make(chan *turn), ended: make(chan struct{}),
	}
	if c.child, err = agentio.Start(title, process.Cmd); err != nil {
		process.Close()
		return nil, err
	}
	if err := c.initialize(ctx); err != nil {
		c.Close()
		return nil, err
	}
	go c.serve()
	return c, nil
}

func (c *conversation) initialize(ctx context.Context) error {
	request := controlBody{Subtype: "initialize"}
	if !c.launch.HostAuthority {
		// Without onFailure, a reply that Claude Code does not understand would let the tool run.
		request.Hooks.PreToolUse = []hook{{CallbackIDs: []string{"guard"}, OnFailure: "block"}}
	}
	if c.tools != nil {
		request.MCPServers = []string{tools.ServerName}
		c.bridgeTools()
	}
	c.request(request)
	bounded, cancel := agentio.WithStartLimit(ctx)
	defer cancel()
	for {
		select {
		case frame, open := <-c.child.Frames():
			if !open {
				return launchFailure(c.child.Failure())
			}
			if !c.relayed(frame) && frame.Get("type").Str == "control_response" {
				return c.confirm(frame.Get("response"))
			}
		case <-bounded.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return launchFailure(context.Cause(bounded))
		}
	}
}

func (c *conversation) confirm(reply gjson.Result) error {
	if reply.Get("subtype").Str != "success" {
		return launchFailure(errors.New(reply.Get("error").Str))
	}
	for _, promise := range []string{"sandbox_enabled", "hooks_applied", "hook_on_failure_supported"} {
		if !c.launch.HostAuthority && reply.Get("response."+promise).Type != gjson.True {
			return &op.Failure{
				Reason:  op.SandboxFailed,
				Message: title + " did not confirm " + promise + ", so its tools might not be confined",
				Hint:    "update " + title + ", and check whether managed settings turn its sandbox or hooks off",
			}
		}
	}
	return nil
}

// launchFailure also knows the words in which Claude Code complains of its own sandbox.
func launchFailure(err error) *op.Failure {
	failure := agentio.LaunchFailure(title, err)
	if failure.Reason == op.LaunchFailed && strings.Contains(strings.ToLower(err.Error()), "sandbox") {
		failure.Reason = op.SandboxFailed
	}
	return failure
}
