package codex

import (
	"context"
	"net"
	"path/filepath"
	"time"

	"github.com/maiaos/maia/sdk/tools"
)

// mcpServers turns the user's own servers off, by name since Codex has no switch for them all, and adds the Project's
// and Maia's.
func (c *conversation) mcpServers(ctx context.Context) (map[string]mcpServer, error) {
	if c.launch.HostAuthority {
		return nil, nil
	}
	servers := map[string]mcpServer{}
	if c.launch.Gateway == nil || !absent(filepath.Join(c.launch.VendorHome, "config.toml")) || !absent("/etc/codex") {
		reply, err := c.server.call(ctx, "config/read", struct{}{})
		if err != nil {
			return nil, err
		}
		for name := range reply.Get("config.mcp_servers").Map() {
			servers[name] = mcpServer{Enabled: false}
		}
	}
	add := func(name, prefix string, server mcpServer) {
		if _, taken := servers[name]; taken {
			name = prefix + name // Codex would merge the two
		}
		// Its calls need no approval, since the server is as confined as a command, or the Node checks each.
		server.Enabled, server.Required, server.ToolsApproval = true, true, "approve"
		servers[name] = server
	}
	for _, server := range c.launch.ToolServers {
		argv := server.Confined(c.tools)
		add(server.Name, "project_", mcpServer{Command: argv[0], Args: argv[1:], OmitToolsFrom: []string{"deferred"}})
	}
	if c.own == nil {
		return servers, nil
	}
	own, err := c.serveOwnTools()
	add(tools.ServerName, "session_", own)
	return servers, err
}

// serveOwnTools listens on the machine's loopback, which Codex reaches by its own proxy and its commands do not.
func (c *conversation) serveOwnTools() (mcpServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return mcpServer{}, err
	}
	endpoint := c.own.Endpoint()
	c.ownServer.Handler, c.ownServer.ReadHeaderTimeout = endpoint, time.Minute
	go func() { _ = c.ownServer.Serve(listener) }() // it ends only by Close
	return mcpServer{
		URL: "http://" + listener.Addr().String() + "/mcp", Headers: endpoint.Headers(), CallSeconds: tools.CallLimit.Seconds(),
		// In code mode a script yields during a long call, and the model would have to poll it.
		OmitToolsFrom: []string{"deferred", "code_mode"},
	}, nil
}
