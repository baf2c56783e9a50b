// Package pi drives the Pi coding agent through `pi --mode rpc`. Pi has no sandbox, so all of it runs inside Maia's.
package pi

import (
	"context"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

const (
	title        = "Pi"
	npmPackage   = "@earendil-works/pi-coding-agent"
	homeVariable = "PI_CODING_AGENT_DIR"
	loginFile    = "auth.json"
)

type pi struct{}

// New returns the Pi executor.
func New() executor.Executor { return pi{} }

// Manifest implements executor.Executor.
func (pi) Manifest() executor.Manifest {
	return executor.Manifest{
		Name:  "pi",
		Title: title,
		// With no version, npm on an old Node.js picks an old Pi that speaks another protocol.
		Agent:        &executor.Agent{Command: "pi", Package: npmPackage, Install: "npm install -g " + npmPackage + "@1.12.0"},
		Capabilities: []op.Capability{op.CanResume, op.CanSteer, op.CanSeeImages, op.CanSetEffort, op.CanReportUsage, op.CanUseMCP},
		Extras: []executor.Extra{
			{Glob: ".pi/mcp.json", Table: "mcpServers"},
			{Glob: "mcp.json", Table: "mcpServers", InLogin: true},
			{Skill: true, Glob: ".pi/skills/*/SKILL.md"},
			{Skill: true, Glob: ".agents/skills/*/SKILL.md"},
			{Skill: true, Glob: "skills/*/SKILL.md", InLogin: true},
		},
		Login: &executor.Login{HomeVariable: homeVariable, HomeFolder: ".pi/agent", Marker: loginFile, Command: "pi", Exposed: true},
	}
}

// Open implements executor.Executor.
func (pi) Open(ctx context.Context, launch executor.Launch) (executor.Conversation, error) {
	var own login
	if launch.Gateway == nil {
		own = admitLogin(&launch)
	}
	box, err := boxed.OpenWithTools(launch, own.mounts...)
	if err != nil {
		return nil, err
	}
	how, err := configure(box, own)
	if err != nil {
		box.Close()
		return nil, err
	}
	c := new(conversation)
	return c, box.Start(ctx, title, how, c.greet)
}

type conversation struct {
	*boxed.Agent
	// resumable is set once Pi's history holds something.
	resumable bool
	// guessesPrice is set for a model that Pi does not list, which gets the price of another.
	guessesPrice bool
}

// request is any of Pi's commands.
type request struct {
	Type    string  `json:"type"`
	Message *string `json:"message,omitzero"`
	Images  []image `json:"images,omitzero"`
}

type image struct {
	Type     string `json:"type"`
	Data     string `json:"data"`
	MimeType string `json:"mimeType"`
}

func answers(frame gjson.Result, command string) bool {
	return frame.Get("type").Str == "response" && frame.Get("command").Str == command
}

// greet waits for Pi, which sends nothing unasked.
func (c *conversation) greet(ctx context.Context, agent *boxed.Agent) error {
	c.Agent, c.resumable = agent, agent.Launch.Thread != ""
	state, err := c.ask(ctx, "get_state")
	switch {
	case err != nil:
		return err
	case !state.Get("success").Bool():
		return errors.New(state.Get("error").Str)
	case c.resumable && state.Get("data.messageCount").Int() == 0: // Pi would begin afresh, with only a warning
		return &op.Failure{Reason: op.LaunchFailed, Message: "Pi no longer has this conversation", Hint: "start a new Session with `maia run`"}
	}
	listed, err := c.ask(ctx, "get_available_models")
	c.guessesPrice = !slices.ContainsFunc(listed.Get("data.models").Array(), func(model gjson.Result) bool {
		return model.Get("[provider,id]").Raw == state.Get("data.model.[provider,id]").Raw
	})
	return err
}

func (c *conversation) ask(ctx context.Context, command string) (reply gjson.Result, err error) {
	c.Child.Send(request{Type: command})
	err = c.ReadUntil(ctx, func(frame gjson.Result) bool { reply = frame; return answers(frame, command) })
	return reply, err
}
