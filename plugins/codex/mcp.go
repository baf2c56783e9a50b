package codex

import (
	"context"
	"path/filepath"
)

// mcpServers turns the user's own servers off, by name since Codex has no switch for them all, and adds the Project's.
func (c *conversation) mcpServers(ctx context.Context) (map[string]mcpServer, error) {
	if c.launch.HostAuthority {
		return nil, nil
	}
	servers := map[string]mcpServer{}
	if c.launch.Gateway == nil || !absent(filepath.Join(c.launch.VendorHome, "config.toml")) || !absent("/etc/codex") {
		reply, err := call(ctx, &c.server, "config/read", struct{}{})
		if err != nil {
			return nil, err
		}
		for name := range reply.Get("config.mcp_servers").Map() {
			servers[name] = mcpServer{Enabled: false}
		}
	}
	for _, server := range c.launch.ToolServers {
		name, argv := server.Name, server.Confined(c.tools)
		if _, taken := servers[name]; taken {
			name = "project_" + name // Codex would merge the two
		}
		// Its calls need no approval, since the server is as confined as a command.
		servers[name] = mcpServer{
			Enabled: true, Required: true, Command: argv[0], Args: argv[1:], ToolsApproval: "approve", OmitToolsFrom: []string{"deferred"},
		}
	}
	return servers, nil
}
