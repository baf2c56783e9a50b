package claude

import (
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/tools"
	"github.com/maiaos/maia/sdk/wire"
)

// confine leaves out all of the user's and the repository's settings, and puts Maia's in their place.
func (p *Process) confine(launch executor.Launch) (err error) {
	if p.guard, err = newGuard(launch); err != nil {
		return err
	}
	removePlaceholders(launch.Worktree)
	p.addArguments("--permission-mode=default", "--setting-sources=", "--strict-mcp-config", "--disable-slash-commands",
		"--no-chrome", "--tools="+strings.Join(p.guard.tools, ","))
	// Commands reach the proxy by a socket in TMPDIR. The other folder has one that takes messages for the model.
	bridge, temp, script := filepath.Join(p.folder, "bridge"), filepath.Join(p.folder, "tmp"), filepath.Join(p.folder, "prelude")
	p.addVariables(
		"TMPDIR="+bridge, "CLAUDE_CODE_TMPDIR="+temp, "CLAUDE_ENV_FILE="+script,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "ENABLE_CLAUDEAI_MCP_SERVERS=false", "ENABLE_TOOL_SEARCH=false",
		// These would read the worktree, or run git in it, outside the sandbox.
		"CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1", "CLAUDE_CODE_BASH_EDIT_DIFF=0",
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		// The guard reads a relative path from the worktree's root.
		"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1",
		"CLAUDE_CODE_SDK_MCP_TOOL_IDLE_TIMEOUT="+strconv.FormatInt(tools.CallLimit.Milliseconds(), 10),
	)
	proxyPort, err := p.serveProxy(launch)
	if err != nil {
		return err
	}
	return errors.Join(
		os.Mkdir(bridge, 0o700), os.Mkdir(temp, 0o700), os.WriteFile(script, []byte(prelude(launch)), 0o600),
		p.passJSON("--settings", newSettings(launch, p.guard, bridge, proxyPort)), p.addToolServers(launch))
}

func (p *Process) passJSON[T any](flag string, value T) error {
	content, err := wire.Marshal(value)
	if err != nil {
		return err
	}
	return p.passFile(flag, content)
}

// serveProxy replaces Claude Code's own, so that hosts mean the same for every executor.
func (p *Process) serveProxy(launch executor.Launch) (port int, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	server := &http.Server{Handler: sandbox.Proxy(slices.Concat(launch.Hosts, launch.Services), launch.Env...), ReadHeaderTimeout: time.Minute}
	p.closers = append(p.closers, server)
	go func() { _ = server.Serve(listener) }() // it ends only by Close
	return listener.Addr().(*net.TCPAddr).Port, nil
}

type toolServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// addToolServers uses the sdk's sandbox, since Claude Code runs MCP servers outside its own.
func (p *Process) addToolServers(launch executor.Launch) error {
	if len(launch.ToolServers) == 0 {
		return nil
	}
	box, err := launch.Sandbox(false)
	if err != nil {
		return err
	}
	p.closers = append(p.closers, box)
	servers := map[string]toolServer{}
	for _, server := range launch.ToolServers {
		// Claude Code would expand ${NAME} in an argument, from its own environment. In a script it cannot.
		script := filepath.Join(p.folder, "server-"+newUUID())
		if err := os.WriteFile(script, []byte("exec "+shellWords(server.Confined(box)...)), 0o600); err != nil {
			return err
		}
		servers[server.Name] = toolServer{Command: "/bin/sh", Args: []string{script}}
	}
	return p.passJSON("--mcp-config", map[string]map[string]toolServer{"mcpServers": servers})
}
