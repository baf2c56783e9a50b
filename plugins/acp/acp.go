// Package acp drives any agent that speaks the Agent Client Protocol. All of the agent runs inside Maia's sandbox,
// so Maia offers it no files and no terminals: it uses its own.
package acp

import (
	"context"
	"fmt"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/tools"
)

type acp struct{}

// New returns the ACP executor.
func New() executor.Executor { return acp{} }

// Manifest implements executor.Executor. Resuming and images also depend on what the agent advertises.
func (acp) Manifest() executor.Manifest {
	return executor.Manifest{
		Name: "acp", Title: "An ACP agent", AgentInConnection: true,
		Capabilities: []op.Capability{op.CanResume, op.CanSeeImages, op.CanReportUsage, op.CanUseMCP},
	}
}

// Open implements executor.Executor.
func (acp) Open(ctx context.Context, launch executor.Launch) (executor.Conversation, error) {
	box, err := boxed.OpenWithTools(launch)
	if err != nil {
		return nil, err
	}
	how, err := box.FromConnection()
	if err != nil {
		box.Close()
		return nil, err
	}
	c := &conversation{title: "the agent " + launch.Connection, session: launch.Thread}
	return c, box.Start(ctx, c.title, how, c.greet)
}

type conversation struct {
	*boxed.Agent
	title, session        string
	canResume, seesImages bool
	// instructed is set once this activation has sent the instructions.
	instructed  bool
	lastRequest int64
	bill        bill
}

func (c *conversation) greet(ctx context.Context, agent *boxed.Agent) error {
	c.Agent = agent
	greeting, err := c.call(ctx, protocol.AgentMethodInitialize, protocol.InitializeRequest{ProtocolVersion: protocol.ProtocolVersionNumber})
	if err != nil {
		return err
	}
	if version := greeting.Get("protocolVersion").Int(); version != protocol.ProtocolVersionNumber {
		return agentio.Violation(c.title, fmt.Sprintf("version %d of ACP, and Maia speaks version %d", version, protocol.ProtocolVersionNumber))
	}
	advertised := greeting.Get("agentCapabilities")
	c.canResume, c.seesImages = advertised.Get("loadSession").Bool(), advertised.Get("promptCapabilities.image").Bool()
	servers := c.toolServers(advertised.Get("mcpCapabilities.http").Bool())

	if c.session != "" {
		if !c.canResume {
			return c.lacks(op.CanResume, "start a new Session with `maia run`")
		}
		c.bill.unknown = true
		_, err := c.call(ctx, protocol.AgentMethodSessionLoad, protocol.LoadSessionRequest{
			SessionId: protocol.SessionId(c.session), Cwd: c.Launch.Worktree, McpServers: servers,
		})
		c.bill.settle() // a total in the replay is that of earlier turns
		return err
	}
	created, err := c.call(ctx, protocol.AgentMethodSessionNew, protocol.NewSessionRequest{Cwd: c.Launch.Worktree, McpServers: servers})
	if c.session = created.Get("sessionId").Str; err == nil && c.session == "" {
		return agentio.Violation(c.title, "a session with no ID")
	}
	return err
}

// toolServers are started by the agent, and so within its sandbox.
func (c *conversation) toolServers(speaksHTTP bool) []protocol.McpServer {
	servers := []protocol.McpServer{}
	for _, server := range c.Launch.ToolServers {
		argv := boxed.WithVariables(server.Variables, server.Argv) // ACP wants an absolute path
		servers = append(servers, protocol.McpServer{Stdio: &protocol.McpServerStdio{
			Name: server.Name, Command: argv[0], Args: argv[1:], Env: []protocol.EnvVariable{},
		}})
	}
	if c.Tools != nil {
		servers = append(servers, c.ownTools(speaksHTTP))
	}
	return servers
}

// ownTools takes a process only for an agent that has nothing but stdio.
func (c *conversation) ownTools(speaksHTTP bool) protocol.McpServer {
	if speaksHTTP {
		return protocol.McpServer{Http: &protocol.McpServerHttpInline{
			Type: "http", Name: tools.ServerName, Url: c.ToolsURL(), Headers: []protocol.HttpHeader{{Name: "Authorization", Value: c.Tools.Authorization}},
		}}
	}
	argv := c.ToolsRelay()
	return protocol.McpServer{Stdio: &protocol.McpServerStdio{
		Name: tools.ServerName, Command: argv[0], Args: argv[1:], Env: []protocol.EnvVariable{{Name: sandbox.RelayVariable, Value: c.Tools.Authorization}},
	}}
}

func (c *conversation) lacks(capability op.Capability, hint string) error {
	return &op.Failure{Reason: op.LaunchFailed, Message: fmt.Sprintf("%s does not advertise the capability %q", c.title, capability), Hint: hint}
}
