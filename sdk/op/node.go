package op

import "time"

// The operations on the Node itself.
var (
	NodeStatus = declare[None, Node](Spec{
		Name: "node.status", Summary: "Show the running Node",
		Kind: Query, Risk: Read, Callers: agents, Example: "maia node status",
	})
	NodeStop = declare[NodeStopInput, NodeStopping](Spec{
		Name: "node.stop", Summary: "Let running turns finish, end every executor, and stop the Node",
		Kind: Command, Risk: Reversible, Example: "maia node stop --now",
	})
)

// Tier says how well the host contains an executor.
type Tier string

const (
	// Cell is a set of kernel namespaces: what runs inside sees an allow-list, and ends with the cell.
	Cell Tier = "cell"
	// Cooperative is a tracked process group, whose end is not verified.
	Cooperative Tier = "cooperative"
)

// Node describes a running Node.
type Node struct {
	PID       int       `json:"pid"`
	Version   string    `json:"version"`
	Protocol  int       `json:"protocol"`
	Home      string    `json:"home"`
	Tier      Tier      `json:"tier"`
	StartedAt time.Time `json:"started_at"`
	Stopping  bool      `json:"stopping"`
	Load
}

// Load counts the work on a Node.
type Load struct {
	Slots   int `json:"slots" jsonschema:"how many activations may be live at once"`
	Live    int `json:"live" jsonschema:"live activations"`
	Running int `json:"running" jsonschema:"running turns"`
	Queued  int `json:"queued" jsonschema:"turns that wait"`
}

// NodeStopInput is the input of node.stop.
type NodeStopInput struct {
	Now bool `json:"now,omitzero" jsonschema:"interrupt running turns instead of waiting for them"`
}

// NodeStopping says which process is stopping, and what it waits for.
type NodeStopping struct {
	PID     int `json:"pid"`
	Running int `json:"running" jsonschema:"turns that were running"`
}
