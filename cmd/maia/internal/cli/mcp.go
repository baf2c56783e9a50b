package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/tools"
	"github.com/maiaos/maia/sdk/wire"
)

type mcpClient string

// Values implements op.Enum.
func (mcpClient) Values() []string { return []string{"claude", "codex"} }

type mcpInput struct {
	PrintConfig mcpClient `json:"print_config,omitzero" jsonschema:"print what adds it to an agent, and serve nothing"`
	Project     string    `json:"project,omitzero" jsonschema:"the Project of a call that names none (default: the current folder's, on this machine)"`
}

type mcpSetup struct {
	Config string `json:"config"`
}

func mcpCommand() *Command {
	return command[mcpSetup](op.Spec{
		Name: "mcp", Summary: "Serve Maia's tools to your own agent, over MCP on standard input and output", Example: "maia mcp --print-config claude",
	}, serveTools)
}

func serveTools(ctx context.Context, inv *invocation, in mcpInput) error {
	dir, err := home.Locate()
	if err != nil {
		return err
	}
	if in.PrintConfig != "" {
		return inv.printToolSetup(in, dir)
	}
	if inv.stdin.terminal {
		inv.note("This is a server for an agent to start. To add it to one, see `maia mcp --print-config claude`, or codex.")
	}
	if inv.node.coordinator = true; inv.node.remote != nil {
		inv.node.remote = inv.node.remote.Bridge(remote.Coordinator)
	}
	server, err := tools.NewServer(tools.Config{
		Role: op.Coordinator, Version: node.Version(), Folder: cmp.Or(in.Project, inv.here()),
		Node: func(ctx context.Context, lost bool) (*client.Client, error) {
			if lost {
				if _, err := inv.node.ensure(ctx); err != nil {
					return nil, err
				}
			}
			return inv.node.open()
		},
	})
	if err != nil {
		return err
	}
	return server.Run(ctx, &mcp.StdioTransport{})
}

// printToolSetup names this very program and home, since an agent starts its servers with little of the shell's environment.
func (inv *invocation) printToolSetup(in mcpInput, dir home.Dir) error {
	self, err := daemon.Program(dir)
	if err != nil {
		return err
	}
	args := []string{"mcp"}
	if inv.node.remote != nil {
		args = append(args, "--node", inv.node.remote.Name)
	}
	if in.Project != "" {
		args = append(args, "--project", in.Project)
	}
	setup := fmt.Sprintf("claude mcp add --scope user %s --env %s -- %s %s\n",
		tools.ServerName, op.Quote("MAIA_HOME="+string(dir)), op.Quote(self), strings.Join(mapped(args, op.Quote), " "))
	if in.PrintConfig == "codex" { // its default of a minute would cut a wait short
		quoted := func(text string) []byte { encoded, _ := wire.Marshal(text); return encoded } // a JSON string is a TOML one
		setup = fmt.Sprintf("# Add this to ~/.codex/config.toml\n[mcp_servers.%s]\ncommand = %s\nargs = [%s]\nenv = { MAIA_HOME = %s }\ntool_timeout_sec = %d\n",
			tools.ServerName, quoted(self), bytes.Join(mapped(args, quoted), []byte(", ")), quoted(string(dir)), int((op.MaxToolWait + 5*time.Minute).Seconds()))
	}
	return show(inv, mcpSetup{setup}, func(s *screen.Screen, _ mcpSetup) { s.Exact(setup) })
}
