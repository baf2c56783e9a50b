package executor

// Grants are what the model's commands get besides the worktree and the system's folders. Paths are absolute.
type Grants struct {
	// Readable are toolchains, a view of the git data, and the paths that the Project admits.
	Readable []string `json:"readable"`
	// Temp is an empty folder that they may write, also in a read-only Session.
	Temp string `json:"temp"`
	// Writable are caches, which they may also write in a read-only Session.
	Writable []string `json:"writable,omitzero"`
	// Variables are NAME=VALUE pairs that they must see. A later one wins, and all win over Launch.Env.
	Variables []string `json:"variables,omitzero"`
	// Hosts may be reached through HTTP_PROXY and HTTPS_PROXY. Each is a name or *.name, on ports 80 and 443 unless it
	// has a :port.
	Hosts []string `json:"hosts,omitzero"`
	// Services are host:port addresses that plain TCP to 127.0.0.1:port leads to.
	Services []string `json:"services,omitzero"`

	// ToolServers are MCP servers on stdio. The model can edit what they run, so they are confined like its commands.
	ToolServers []ToolServer `json:"tool_servers,omitzero"`
	WebSearch   bool         `json:"web_search,omitzero"`
}

// ToolServer is one MCP server.
type ToolServer struct {
	Name string   `json:"name"`
	Argv []string `json:"argv"`
	// Variables are NAME=VALUE pairs on top of the commands' own.
	Variables []string `json:"variables,omitzero"`
}
