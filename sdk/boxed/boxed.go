// Package boxed serves executors whose agent has no sandbox of its own, and so runs wholly inside Maia's.
//
// Such an agent can do no more than its model's commands can, and they can do all that it can.
package boxed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/shebang"
	"github.com/maiaos/maia/sdk/tools"
)

// Box is the sandbox of one activation.
type Box struct {
	Launch executor.Launch
	// State outlives the activation, and no other Session sees it. The model can write there, so do not open its files.
	State string
	// Scratch is new and empty, so it is safe to write to until the agent starts.
	Scratch string
	// Gateway tells how the agent's requests fare. With no gateway it has nothing to tell.
	Gateway *Watch
	// Tools are Maia's own, which the agent finds at ToolsURL or by ToolsRelay. It is nil when there are none.
	Tools *tools.Endpoint

	own     *tools.Own
	sandbox *sandbox.Box
	mounts  []sandbox.Mount
}

// StateFolder is where a Session's agent keeps its history.
func StateFolder(vendorHome, session string) string {
	return filepath.Join(vendorHome, "maia-sessions", session)
}

// Open prepares the sandbox, with the pinned agent and the extra mounts in it. Its error is fit to end a turn with.
func Open(launch executor.Launch, extra ...sandbox.Mount) (*Box, error) {
	b := &Box{Launch: launch, State: StateFolder(launch.VendorHome, launch.Session), Gateway: newWatch(launch)}
	if err := b.open(extra); err != nil {
		b.Gateway.close()
		failure := &op.Failure{Reason: op.SandboxFailed, Message: "the agent's sandbox could not be prepared: " + err.Error(), Hint: "run `maia doctor`"}
		if typed, ok := errors.AsType[*op.Error](err); ok {
			failure.Hint = typed.Hint
		}
		return nil, failure
	}
	return b, nil
}

// OpenWithTools is Open for an agent that speaks MCP.
func OpenWithTools(launch executor.Launch, extra ...sandbox.Mount) (*Box, error) {
	own := tools.Open(&launch)
	if own == nil {
		return Open(launch, extra...)
	}
	endpoint := own.Endpoint()
	launch.Tools = endpoint
	b, err := Open(launch, extra...)
	if err == nil {
		b.own, b.Tools = own, endpoint
	}
	return b, err
}

func (b *Box) open(extra []sandbox.Mount) (err error) {
	launch := b.Launch
	if launch.HostAuthority || !filepath.IsAbs(launch.VendorHome) || launch.Session == "" {
		return errors.New("it takes a confined Session with a folder for its agent")
	}
	if err := os.MkdirAll(b.State, 0o700); err != nil {
		return err
	}
	if b.Scratch, err = os.MkdirTemp(launch.Temp, "agent"); err != nil {
		return err
	}
	if launch.Gateway, err = b.Gateway.listen(); err != nil {
		return err
	}
	extra = append([]sandbox.Mount{{Path: launch.AgentRoot}, {Path: b.State, Writable: true}}, extra...)
	b.mounts = slices.Concat(launch.Mounts(), extra)
	b.sandbox, err = launch.Sandbox(true, extra...)
	return err
}

// Close shuts the exits. End the agent first.
func (b *Box) Close() error {
	b.Gateway.close()
	return errors.Join(b.sandbox.Close(), os.RemoveAll(b.Scratch))
}

// GatewayURL is the gateway as the agent sees it, to be used with sandbox.PlaceholderKey.
func (b *Box) GatewayURL() string { return b.sandbox.GatewayURL() }

// ToolsURL is for streamable HTTP, with the headers of Tools.
func (b *Box) ToolsURL() string { return b.sandbox.ToolsURL() }

// ToolsRelay is a server on stdio, for an agent that has no HTTP. It needs Tools.Authorization in sandbox.RelayVariable.
func (b *Box) ToolsRelay() []string { return b.sandbox.ToolsRelay() }

// Allows reports whether the sandbox lets the agent read, or write, a path. It follows no link, so it is no guard.
func (b *Box) Allows(path string, write bool) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.Launch.Worktree, path)
	}
	for _, mount := range slices.Backward(b.mounts) {
		if sandbox.Within(path, mount.Path) {
			return mount.Writable || !write
		}
	}
	return !write && sandbox.Spec{}.Shows(path)
}

// Invocation is how an agent is started. Variables are NAME=VALUE pairs on top of the commands' own.
type Invocation struct{ Variables, Arguments []string }

// Command prepares the pinned agent to run. It ends, with all its children, when the context does.
func (b *Box) Command(ctx context.Context, how Invocation) *exec.Cmd {
	var interpreter []string
	if b.Launch.Interpreter != "" {
		line, _ := shebang.Read(b.Launch.AgentProgram) // a script with no such line has no flags
		interpreter = append([]string{b.Launch.Interpreter}, line.Flags...)
	}
	return b.sandbox.Command(ctx, WithVariables(how.Variables, slices.Concat(interpreter, []string{b.Launch.AgentProgram}, how.Arguments))...)
}

// WithVariables returns a command line that sets NAME=VALUE pairs, and then becomes argv.
func WithVariables(variables, argv []string) []string {
	// The shell is there because env would take a program with = in its path for a variable.
	return slices.Concat([]string{"/usr/bin/env"}, variables, []string{"/bin/sh", "-c", `exec "$@"`, "sh"}, argv)
}

// FromConnection is the invocation that the Connection gives, with its placeholders filled in.
// The agent's home is State, since nobody knows where in a home it keeps its history.
func (b *Box) FromConnection() (Invocation, error) {
	launch := b.Launch
	uses := func(placeholder string) bool {
		return strings.Contains(strings.Join(slices.Concat(launch.Arguments, launch.AgentVariables), " "), placeholder)
	}
	switch {
	case launch.Gateway == nil && (uses("{gateway}") || uses("{key}")):
		return Invocation{}, b.misfit("uses {gateway} or {key}, and has no gateway", "add it again with --gateway URL")
	case launch.Model == "" && uses("{model}"):
		return Invocation{}, b.misfit("uses {model}, and no model is named", "name one with --model")
	case launch.Model != "" && !uses("{model}"):
		return Invocation{}, b.misfit("has no {model} in its command or variables, so it cannot choose "+launch.Model, "add it again with {model}, or leave --model out")
	}
	values := strings.NewReplacer("{gateway}", b.GatewayURL(), "{key}", sandbox.PlaceholderKey, "{model}", launch.Model)
	fill := func(texts []string) (filled []string) {
		for _, text := range texts {
			filled = append(filled, values.Replace(text))
		}
		return filled
	}
	home := []string{
		"HOME=" + b.State, "XDG_CONFIG_HOME=" + b.State + "/.config",
		"XDG_DATA_HOME=" + b.State + "/.local/share", "XDG_STATE_HOME=" + b.State + "/.local/state",
	}
	return Invocation{append(home, fill(launch.AgentVariables)...), fill(launch.Arguments)}, nil
}

func (b *Box) misfit(what, hint string) error {
	return &op.Failure{Reason: op.LaunchFailed, Message: fmt.Sprintf("the Connection %s %s", b.Launch.Connection, what), Hint: hint}
}
