// Package executor is the contract between a Node and the plugins that drive agents.
//
// An author implements Executor, which translates one vendor's protocol, and calls Serve. Numbering, spooling,
// acknowledgements, reattachment, size limits and the masking of keys are done here, once.
package executor

import (
	"context"
	"net/http"

	"github.com/maiaos/maia/sdk/op"
)

// Executor drives one kind of agent.
type Executor interface {
	// Manifest describes the executor. It must be cheap, and do no I/O.
	Manifest() Manifest
	// Open starts the agent, resuming launch.Thread when it is set. It is called once per process.
	// The context ends the start-up only, not the Conversation. An *op.Failure gives the turn its reason.
	Open(ctx context.Context, launch Launch) (Conversation, error)
}

// Conversation is a running agent.
type Conversation interface {
	// Run sends one prompt, reports the work, and returns when the agent has finished the turn. Calls never overlap.
	//
	// Cancelling the context asks for an interrupt: stop the agent and its commands, and then return the context's
	// error. Otherwise return nil, or an *op.Failure; its reason is op.ExecutorLost when the agent itself has gone.
	// After any failure the process is replaced, and the next turn resumes the thread.
	Run(ctx context.Context, turn Turn, report Reporter) error
	// Done is closed when the agent has exited.
	Done() <-chan struct{}
	// Close ends the agent, and returns when it has exited.
	Close() error
}

// Turn is one prompt.
type Turn struct {
	ID     string  `json:"id"`
	Prompt string  `json:"prompt"`
	Images []Image `json:"images,omitzero"`
	// Steering delivers text that a person adds while the turn runs. Call Reporter.Steered for each that the agent
	// takes into this turn. The Node queues any other as a turn of its own.
	Steering <-chan Steer `json:"-"`
}

// Image is a file that the plugin and its agent can read. It is within Grants.Readable.
type Image struct {
	Path      string `json:"path"`
	MediaType string `json:"media_type"`
}

// Steer is more text for a running turn.
type Steer struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Reporter takes a turn's progress. It is safe for concurrent use, and drops what arrives after Run has returned.
type Reporter interface {
	// Thread records the vendor's ID for the conversation. Call it once the vendor could resume that ID.
	Thread(id string)
	// Began shows viewers that an item has started. It is not stored.
	Began(item op.Item)
	// Delta shows viewers more of an item's text. It is not stored.
	Delta(delta op.Delta)
	// Item records a finished item.
	Item(item op.Item)
	// Steered records that the agent has taken a Steer.
	Steered(id string)
	// Ask waits for a person, perhaps for hours, so call it from a goroutine of its own, once per question.
	// When the context or the turn ends first, the request is withdrawn and the answer is a refusal.
	Ask(ctx context.Context, request op.Request) op.Answer
}

// Launch is everything that an executor knows about its Session. Paths are absolute.
type Launch struct {
	Session  string `json:"session"`
	Worktree string `json:"worktree"`
	ReadOnly bool   `json:"read_only"`
	Grants
	// HostAuthority runs the agent as the user, with their own configuration and no sandbox. Grants then do not apply.
	HostAuthority bool `json:"host_authority,omitzero"`
	// Env is the whole environment to start the agent with. It holds no secret.
	Env []string `json:"env"`
	// Secret are folders that a cell would hide. Without one, the executor must keep every tool of its agent from them.
	Secret []string `json:"secret,omitzero"`
	// Tier says how the executor itself is contained.
	Tier op.Tier `json:"tier"`

	// AgentRoot is the approved snapshot of the agent CLI's package, and AgentProgram the program within it.
	AgentRoot    string `json:"agent_root,omitzero"`
	AgentProgram string `json:"agent_program,omitzero"`
	// Interpreter, also within AgentRoot, runs an AgentProgram that is a script.
	Interpreter string `json:"interpreter,omitzero"`
	// Arguments and AgentVariables (NAME=VALUE) come from a Connection that names its own agent. In both,
	// {gateway}, {key} and {model} stand for what the agent should use.
	Arguments      []string `json:"arguments,omitzero"`
	AgentVariables []string `json:"agent_variables,omitzero"`
	// VendorHome is the agent's own folder. All Sessions of one Connection share it. For the CLI's own login it
	// is the user's real folder, whose configuration must not be changed.
	VendorHome string `json:"vendor_home"`
	// Connection is the account's name, for hints.
	Connection string `json:"connection"`
	// Gateway is nil for the CLI's own login.
	Gateway *Gateway `json:"gateway,omitzero"`

	Model  string    `json:"model,omitzero"`
	Effort op.Effort `json:"effort,omitzero"`
	// Config and Secrets are those of an admitted executor's instance.
	Config  op.JSON           `json:"config,omitzero"`
	Secrets map[string]string `json:"secrets,omitzero"`
	// Instructions are Maia's standing words to the model.
	Instructions string `json:"instructions"`
	// Thread is what Reporter.Thread last recorded.
	Thread string `json:"thread,omitzero"`
	// FormerHome is set on a worker whose home is not the one where the Thread began, so that Worktree has moved.
	FormerHome string `json:"former_home,omitzero"`

	// Role is the Session's, and says which of Maia's tools its model gets.
	Role op.Role `json:"role"`
	// Granted are the extensions' tools that its Agent has.
	Granted []op.ExtensionTool `json:"granted,omitzero"`
	// Socket and Token reach the Node's API as this Session, until the activation ends. Keep them from the model:
	// tools.Open serves it the tools without them.
	// They are empty under HostAuthority.
	Socket string `json:"socket"`
	Token  string `json:"token"`
	// Tools is the executor's to set, for an agent that runs in the Sandbox. It becomes sandbox.Exits.Tools.
	Tools http.Handler `json:"-"`
}

// Gateway is a model endpoint. The key must reach no argument, file or command of the model's.
type Gateway struct {
	URL string `json:"url"` // without a trailing slash or /v1
	Key string `json:"key,omitzero"`
}
