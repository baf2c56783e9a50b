package op

// The operations on executors and the agent CLIs that they drive.
var (
	ExecutorList = declare[Surroundings, Page[Executor]](Spec{
		Name: "executor.list", Summary: "List executors, with the installed and the approved version of each agent CLI",
		Kind: Query, Risk: Read, Example: "maia executor list",
	})
	ExecutorApprove = declare[ExecutorApproveInput, Pin](Spec{
		Name: "executor.approve", Summary: "Approve the installed agent CLI, and keep a snapshot of it to run",
		Kind: Effect, Risk: Consequential, Example: "maia executor approve codex",
	})
)

// Executor is a plugin that drives one kind of agent.
type Executor struct {
	Name          string       `json:"name"`
	Title         string       `json:"title"`
	Capabilities  []Capability `json:"capabilities"`
	PerConnection bool         `json:"per_connection,omitzero" jsonschema:"whether each Connection names the agent; the Connection is then listed too"`
	Ready         bool         `json:"ready" jsonschema:"whether its agent CLI is approved, or it needs none"`
	Installed     *Installed   `json:"installed,omitzero" jsonschema:"the agent CLI on the search path"`
	Approved      *Pin         `json:"approved,omitzero" jsonschema:"the snapshot that runs"`
	Update        bool         `json:"update" jsonschema:"whether the installed CLI differs from the approved one"`
	LoginExposed  bool         `json:"login_exposed,omitzero" jsonschema:"whether the model could read that login, so that it needs --expose-login"`
	SignedIn      bool         `json:"signed_in" jsonschema:"whether the CLI has a login of its own"`
	InstallTip    string       `json:"install_command,omitzero"`
	LoginTip      string       `json:"login_command,omitzero"`
}

// Installed is an agent CLI as it was found on the machine.
type Installed struct {
	Path    string `json:"path" jsonschema:"its whole resolved package"`
	Version string `json:"version"`
}

// UnknownVersion is that of a program which states none.
const UnknownVersion = "unknown"

// Pin is an approved agent CLI.
type Pin struct {
	Executor string `json:"executor"`
	Installed
	Entry       string `json:"entry" jsonschema:"the program within the package"`
	Interpreter string `json:"interpreter,omitzero" jsonschema:"what runs that program, within the snapshot"`
	Digest      string `json:"digest"`
}

// ExecutorApproveInput is the input of executor.approve.
type ExecutorApproveInput struct {
	Executor string `json:"executor" cli:"arg" jsonschema:"the executor, or the Connection that names the agent"`
	Surroundings
}
