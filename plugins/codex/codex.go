// Package codex drives OpenAI's Codex CLI through `codex app-server`.
package codex

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/tools"
)

const (
	title        = "Codex"
	homeVariable = "CODEX_HOME"
	loginFile    = "auth.json"
)

type codex struct{}

// New returns the Codex executor.
func New() executor.Executor { return codex{} }

// Open implements executor.Executor.
func (codex) Open(ctx context.Context, launch executor.Launch) (executor.Conversation, error) {
	own := tools.Open(&launch)
	c := &conversation{launch: launch, own: own, turns: make(chan *turn), ended: make(chan struct{})}
	if err := c.start(); err != nil {
		c.closeExits()
		return nil, err
	}
	bounded, cancel := agentio.WithStartLimit(ctx)
	defer cancel()
	if err := c.openThread(bounded); err != nil {
		c.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, launchFailure(err)
	}
	go c.serve()
	return c, nil
}

func (c *conversation) start() (err error) {
	if !c.launch.HostAuthority {
		err = c.openNetwork()
	}
	if err == nil && !c.launch.HostAuthority && len(c.launch.ToolServers) > 0 {
		c.tools, err = c.launch.Sandbox(false)
	}
	if err != nil {
		problem := op.AsError(err)
		return &op.Failure{Reason: op.SandboxFailed, Message: problem.Message, Hint: cmp.Or(problem.Hint, "run `maia doctor`")}
	}
	// For want of this folder Codex watches its whole home, and does work for each write of every Codex that shares it.
	_ = os.Mkdir(filepath.Join(c.launch.VendorHome, "skills"), 0o700) // it may be there, and Codex runs without it
	c.server.child, err = agentio.Start(title, command(c.launch, c.network))
	return err
}

func (c *conversation) openThread(ctx context.Context) error {
	launch := c.launch
	instructions := agentio.Instructions(launch, "AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
	if _, err := c.server.call(ctx, "initialize", newInitializeParams()); err != nil {
		return err
	}
	c.server.child.Send(notification{Method: "initialized"})
	servers, err := c.mcpServers(ctx)
	if err != nil {
		return err
	}

	method, params := "thread/start", threadParams{
		Cwd: launch.Worktree, Model: launch.Model, ApprovalPolicy: approvalPolicy(launch), ApprovalsReviewer: person,
		DeveloperInstructions: instructions, Config: threadConfig{servers},
	}
	switch {
	case !launch.HostAuthority:
		params.Permissions = profileName(launch)
	case launch.ReadOnly:
		params.Sandbox = "read-only"
	default:
		params.Sandbox = "danger-full-access"
	}
	if launch.Gateway != nil {
		params.ModelProvider = gatewayProvider
	}
	if launch.Thread != "" {
		method, params.ThreadID, params.ExcludeTurns = "thread/resume", launch.Thread, true
	}
	reply, err := c.server.call(ctx, method, params)
	if err != nil {
		return err
	}
	if c.thread, c.resumable = reply.Get("thread.id").Str, launch.Thread != ""; c.thread == "" {
		return agentio.Violation(title, "a thread with no ID")
	}
	confirmed := reply.Get("activePermissionProfile.id").Str == params.Permissions &&
		reply.Get("approvalPolicy").Str == params.ApprovalPolicy && reply.Get("approvalsReviewer").Str == person
	if !confirmed && !launch.HostAuthority {
		return &op.Failure{
			Reason:  op.SandboxFailed,
			Message: "Codex did not confirm Maia's permission profile, so its commands might not be confined",
			Hint:    "check whether a managed Codex configuration forces other permissions or approvals",
		}
	}
	return nil
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, os.ErrNotExist)
}

// launchFailure adds the next step for the faults that Codex has words for.
func launchFailure(err error) *op.Failure {
	failure := agentio.LaunchFailure(title, err)
	switch {
	case failure.Reason != op.LaunchFailed:
	case strings.Contains(failure.Message, "no rollout found"):
		failure.Hint = "Codex no longer has this conversation; start a new Session with `maia run`"
	case strings.Contains(failure.Message, "config.toml"):
		failure.Hint = "correct Codex's config.toml"
	}
	return failure
}
