package codex

import (
	"context"
	"path/filepath"

	"github.com/maiaos/maia/sdk/sandbox"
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
	add := func(name, prefix string, server mcpServer) string {
		if _, taken := servers[name]; taken {
			name = prefix + name // Codex would merge the two
		}
		// Its calls need no approval, since the server is as confined as a command, or the Node checks each.
		server.Enabled, server.ToolsApproval = true, "approve"
		servers[name] = server
		return name
	}
	for _, server := range c.launch.ToolServers {
		argv := server.Confined(c.tools)
		add(server.Name, "project_", mcpServer{Command: argv[0], Args: argv[1:], Required: true, OmitToolsFrom: []string{"deferred"}})
	}
	if c.relay != nil {
		// A required server holds up the thread. This one starts beside the first turn, which waits for it before it asks the model.
		c.server.vital = add(tools.ServerName, "session_", *c.relay)
	}
	return servers, nil
}

// openNetwork opens the commands' network, where there can be one, and the way to Maia's tools.
func (c *conversation) openNetwork() (err error) {
	exits := c.launch.Exits()
	var endpoint *tools.Endpoint
	if c.own != nil {
		endpoint = c.own.Endpoint()
		exits.Tools = endpoint
	}
	if sandbox.CanIsolateNetwork {
		c.network, err = sandbox.OpenNetwork(exits)
		c.doors = c.network
	} else if endpoint != nil {
		c.doors, err = sandbox.Open(sandbox.Spec{}, sandbox.Exits{Tools: endpoint})
	}
	if err != nil || endpoint == nil {
		return err
	}
	// For a server on HTTP, Codex would first parse every root certificate, which takes longer than a relay does to start.
	argv := c.doors.ToolsRelay()
	c.relay = &mcpServer{
		Command: argv[0], Args: argv[1:], Env: map[string]string{sandbox.RelayVariable: endpoint.Authorization}, CallSeconds: tools.CallLimit.Seconds(),
		// In code mode a script yields during a long call, and the model would have to poll it.
		OmitToolsFrom: []string{"deferred", "code_mode"},
	}
	return nil
}
