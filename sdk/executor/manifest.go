package executor

import "github.com/maiaos/maia/sdk/op"

// Manifest tells a Node what it needs to know about an executor without running it.
type Manifest struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Agent is the CLI that it drives, which the operator approves by digest. It is nil when there is none.
	Agent *Agent `json:"agent,omitzero"`
	// AgentInConnection means that each Connection names the CLI, which is approved under the Connection's name.
	AgentInConnection bool            `json:"agent_in_connection,omitzero"`
	Capabilities      []op.Capability `json:"capabilities"`
	// Needs are the programs that it cannot run without on Linux, each named as its package is.
	Needs []string `json:"needs,omitzero"`
	// Conversation lists what a resume on another machine needs of the agent's own folder. With none, all of it goes.
	Conversation []string `json:"conversation,omitzero"`
	// Extras are where the agent would find MCP servers and Skills by itself, so that a user learns what is left off.
	Extras []Extra `json:"extras,omitzero"`
	// Login is where that CLI keeps its own login. It is nil when the executor needs no account.
	Login *Login `json:"login,omitzero"`
}

// Agent says how to find an agent CLI's whole package from the command on PATH.
type Agent struct {
	// Command is a name on PATH, or an absolute path.
	Command string `json:"command"`
	// Install is the command that a person installs it with.
	Install string `json:"install"`
	// Package is the npm package that the command must belong to, if any.
	Package string `json:"package,omitzero"`
	// Layouts are tried in order. When none fits and the command is a native program, it is pinned alone.
	// With no Layouts, the command is pinned with whatever it is found to need: its npm package and that one's
	// dependencies, its interpreter, and the shared libraries that lie beside either.
	Layouts []Layout `json:"layouts"`
}

// Layout is one way that a CLI's package lies on disk.
type Layout struct {
	// Root is a glob for the package's folder, relative to the folder of the command with its links resolved.
	Root string `json:"root"`
	// Program is the executable, relative to the package.
	Program string `json:"program"`
	// Metadata is a JSON file in the package with a top-level "version". Reading it runs nothing unapproved.
	Metadata string `json:"metadata"`
}

// Login says where an agent CLI keeps its own login.
type Login struct {
	// HomeVariable names the variable that moves the CLI's folder, and HomeFolder is its default under the user's home.
	HomeVariable string `json:"home_variable"`
	HomeFolder   string `json:"home_folder"`
	// Marker is the file in that folder that exists once the user has signed in. The Node never opens it.
	Marker string `json:"marker"`
	// Command is what a person signs in with.
	Command string `json:"command"`
	// Exposed means that the model's commands could read the login, so using it takes the operator's explicit grant.
	Exposed bool `json:"exposed,omitzero"`
}

// Extra says where an agent's own MCP servers or Skills are named. None of these files may hold the login.
type Extra struct {
	// Skill is set for Skills, each named by the folder of a file that Glob matches.
	Skill bool `json:"skill,omitzero"`
	// Glob is relative to the repository, or to the login's folder when InLogin is set.
	Glob    string `json:"glob"`
	InLogin bool   `json:"in_login,omitzero"`
	// Table names the JSON object, or the TOML table, whose keys are the MCP servers.
	Table string `json:"table,omitzero"`
}
