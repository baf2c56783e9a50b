package op

import "time"

// The operations on the Node itself.
var (
	NodeStatus = declare[None, Node](Spec{
		Name: "node.status", Summary: "Show the running Node",
		Kind: Query, Risk: Read, Cockpit: true, Callers: agents, Example: "maia node status",
	})
	NodeResources = declare[None, Resources](Spec{
		Name: "node.resources", Summary: "Show the host's load, its disks, the free slots, and what each live Session uses",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia node resources",
	})
	NodeMetrics = declare[None, Metrics](Spec{
		Name: "node.metrics", Summary: "Print the Node's metrics in Prometheus's text format",
		Kind: Query, Risk: Read, Example: "maia node metrics",
	})
	NodeRestart = declare[None, NodeStopping](Spec{
		Name: "node.restart", Summary: "Replace the Node with one from this binary, or from its service's. Running turns go on",
		Kind: Command, Risk: Reversible, Example: "maia node restart",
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
	PID           int       `json:"pid"`
	Version       string    `json:"version"`
	Protocol      int       `json:"protocol"`
	Home          string    `json:"home"`
	Tier          Tier      `json:"tier"`
	StartedAt     time.Time `json:"started_at"`
	HostAuthority bool      `json:"host_authority" jsonschema:"whether it allows a Session with no containment"`
	Stopping      bool      `json:"stopping"`
	Load
}

// Load counts the work on a Node.
type Load struct {
	Slots    int `json:"slots" jsonschema:"how many activations may be live at once"`
	Live     int `json:"live" jsonschema:"live activations"`
	Attached int `json:"attached" jsonschema:"those that the Node is connected to"`
	Running  int `json:"running" jsonschema:"running turns"`
	Queued   int `json:"queued" jsonschema:"turns that wait"`
}

// NodeStopInput is the input of node.stop.
type NodeStopInput struct {
	Now bool `json:"now,omitzero" jsonschema:"interrupt running turns instead of waiting for them"`
}

// NodeStopping says which process is stopping, and what it waits for.
type NodeStopping struct {
	PID           int  `json:"pid"`
	Running       int  `json:"running" jsonschema:"turns that were running"`
	HostAuthority bool `json:"host_authority,omitzero" jsonschema:"whether it allowed that"`
}

// Resources is one measurement of a Node's machine. A value that cannot be measured is absent.
type Resources struct {
	Cores       int                `json:"cores"`
	LoadAverage []float64          `json:"load_average,omitzero" jsonschema:"over 1, 5 and 15 minutes"`
	Memory      *Space             `json:"memory,omitzero"`
	Disks       []Disk             `json:"disks"`
	Slots       int                `json:"slots"`
	FreeSlots   int                `json:"free_slots"`
	Sessions    []SessionResources `json:"sessions"`
	Absent      []Detail           `json:"absent" jsonschema:"each value that could not be measured, with the reason"`
}

// Space is room in bytes.
type Space struct {
	Total     uint64 `json:"total_bytes"`
	Available uint64 `json:"available_bytes"`
}

// Disk is the file system that holds a folder of the home.
type Disk struct {
	Path string `json:"path"`
	Space
}

// SessionResources is what one live Session uses.
type SessionResources struct {
	ID          string      `json:"id"`
	Title       string      `json:"title"`
	Containment Containment `json:"containment"`
	Use         *ProcessUse `json:"use,omitzero"`
}

// ProcessUse sums a tree of processes.
type ProcessUse struct {
	Processes   int     `json:"processes"`
	CPUSeconds  float64 `json:"cpu_seconds" jsonschema:"since the activation began"`
	MemoryBytes uint64  `json:"memory_bytes" jsonschema:"proportional set size"`
}

// Metrics is one reading of all the Node's.
type Metrics struct {
	Metrics []Metric `json:"metrics"`
}

// Metric is a family of samples.
type Metric struct {
	Name    string   `json:"name"`
	Help    string   `json:"help"`
	Type    string   `json:"type" jsonschema:"gauge or counter"`
	Samples []Sample `json:"samples"`
}

// Sample is one value of a Metric.
type Sample struct {
	Labels map[string]string `json:"labels,omitzero"`
	Value  float64           `json:"value"`
}
