package op

import (
	"cmp"
	"time"
)

// The operations on Agents.
var (
	AgentCreate = declare[AgentCreateInput, AgentSummary](Spec{
		Name: "agent.create", Summary: "Define an Agent: its executor, model, instructions and role",
		Kind: Command, Risk: Consequential, Example: `maia agent create reviewer --read-only --instructions "Review, and change nothing."`,
	})
	AgentRevise = declare[AgentReviseInput, AgentSummary](Spec{
		Name: "agent.revise", Summary: "Make an Agent's next version, which also enables it. Its Sessions keep theirs",
		Kind: Command, Risk: Consequential, Example: "maia agent revise reviewer --instructions 'Be strict.'",
	})
	AgentDisable = declare[AgentRef, AgentSummary](Spec{
		Name: "agent.disable", Summary: "Start no more Sessions of an Agent",
		Kind: Command, Risk: Reversible, Example: "maia agent disable reviewer",
	})
	AgentList = declare[AgentListInput, Page[AgentSummary]](Spec{
		Name: "agent.list", Summary: "List the Agents that Sessions can be started as",
		Kind: Query, Risk: Read, Cockpit: true, Callers: delegators, Tool: "list_agents", Example: "maia agent list",
	})
	AgentShow = declare[AgentShowInput, Agent](Spec{
		Name: "agent.show", Summary: "Show an Agent's definition",
		Kind: Query, Risk: Read, Callers: drivers, Example: "maia agent show reviewer",
	})
)

// SessionRole is the Role of a Session's credential.
type SessionRole string

// Values implements Enum.
func (SessionRole) Values() []string { return []string{string(Worker), string(Orchestrator)} }

// ChildPolicy says what becomes of a Session's children when it is stopped or archived.
type ChildPolicy string

// The policies.
const (
	StopChildren   ChildPolicy = "stop"
	AwaitChildren  ChildPolicy = "await" // each finishes the work that it has, and is then stopped
	DetachChildren ChildPolicy = "detach"
)

// Values implements Enum.
func (ChildPolicy) Values() []string { return []string{"stop", "await", "detach"} }

// AgentDefinition is one version of an Agent.
type AgentDefinition struct {
	Description  string      `json:"description,omitzero" jsonschema:"one line on when to use it"`
	Instructions string      `json:"instructions,omitzero" jsonschema:"standing words for its model"`
	Executor     string      `json:"executor,omitzero" jsonschema:"the kind of agent (default: chosen at each start)"`
	Connection   string      `json:"connection,omitzero" jsonschema:"the account to use"`
	Model        string      `json:"model,omitzero" jsonschema:"the model"`
	Effort       Effort      `json:"effort,omitzero" jsonschema:"how hard the model should reason"`
	Role         SessionRole `json:"role,omitzero" jsonschema:"what it may do (default worker)"`
	ReadOnly     bool        `json:"read_only,omitzero" jsonschema:"let it read its worktree but not change it"`
	Home         bool        `json:"home,omitzero" jsonschema:"keep one Session for each Project, and give it every prompt"`
	Children     ChildPolicy `json:"children,omitzero" jsonschema:"what becomes of its children when it ends (default stop)"`
	MaxChildren  int         `json:"max_children,omitzero" jsonschema:"fewer working children than the Project allows"`
	Placement    string      `json:"placement,omitzero" jsonschema:"where it runs: local, or a placement extension (default: the Project's)"`
	Needs
	Aim
}

// Validate checks a whole definition.
func (d AgentDefinition) Validate() error {
	switch {
	case len(d.Instructions) > MaxInstructionBytes:
		return Errorf(TooLarge, "the instructions are over the limit of 32 KiB").Next("put the long part in a file in the repository")
	case Role(d.Role) != Orchestrator && (d.Children != "" || d.MaxChildren != 0):
		return Errorf(Invalid, "only an orchestrator has children").Next("add --role orchestrator, or leave out children and max_children")
	}
	return cmp.Or(d.validate(), d.check(), validateLine("description", d.Description), validateLine("model", d.Model))
}

// AgentSummary is an Agent in a list.
type AgentSummary struct {
	Name        string      `json:"name"`
	Version     int64       `json:"version"`
	Description string      `json:"description,omitzero"`
	Role        SessionRole `json:"role"`
	Executor    string      `json:"executor,omitzero"`
	Disabled    bool        `json:"disabled,omitzero"`
}

// Agent is one version of an Agent, in full.
type Agent struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Version  int64  `json:"version"`
	Disabled bool   `json:"disabled"`
	AgentDefinition
	CreatedAt time.Time `json:"created_at"`
}

// AgentRef names one Agent.
type AgentRef struct {
	Agent string `json:"agent" cli:"arg" jsonschema:"its name"`
}

// AgentListInput is the input of agent.list.
type AgentListInput struct{ Paging }

// AgentShowInput is the input of agent.show.
type AgentShowInput struct {
	AgentRef
	Number int64 `json:"number,omitzero" jsonschema:"an earlier version"`
}

// AgentCreateInput is the input of agent.create.
type AgentCreateInput struct {
	Name string `json:"name" cli:"arg" jsonschema:"what to call it"`
	AgentDefinition
}

func (in AgentCreateInput) validate() error { return ValidateName(in.Name) }

// AgentReviseInput is the input of agent.revise. What it leaves out stays as it is.
type AgentReviseInput struct {
	AgentRef
	AgentDefinition
	Unset   []string `json:"unset,omitzero" jsonschema:"a field to put back to its default"`
	Replace bool     `json:"replace,omitzero" jsonschema:"put back every field that is not given"`
}
