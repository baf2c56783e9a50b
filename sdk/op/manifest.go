package op

import (
	"cmp"
	"slices"
)

// ABI is the version of the contract between a Node and its extensions.
const ABI = 1

// Runtime is what runs an extension's artifact.
type Runtime string

// The runtimes.
const (
	Wasm    Runtime = "wasm"
	Process Runtime = "process"
)

// Values implements Enum.
func (Runtime) Values() []string { return []string{"wasm", "process"} }

// ExtensionKind is a job that an extension does.
type ExtensionKind string

// The kinds.
const (
	GateKind      ExtensionKind = "gate"
	ConnectorKind ExtensionKind = "connector"
	ExecutorKind  ExtensionKind = "executor"
	ToolsKind     ExtensionKind = "tools"
	PlacementKind ExtensionKind = "placement"
)

// Values implements Enum.
func (ExtensionKind) Values() []string {
	return []string{"gate", "connector", "executor", "tools", "placement"}
}

// Manifest says what a package is, and everything that it asks for.
type Manifest struct {
	ABI             int                   `json:"abi" jsonschema:"1"`
	Name            string                `json:"name"`
	Version         string                `json:"version"`
	Summary         string                `json:"summary,omitzero" jsonschema:"one line"`
	Runtime         Runtime               `json:"runtime"`
	Platform        string                `json:"platform,omitzero" jsonschema:"what a process is built for, as in linux/amd64 (default: the machine that packs it)"`
	Kinds           []ExtensionKind       `json:"kinds"`
	Operations      []string              `json:"operations,omitzero" jsonschema:"those that it calls"`
	Hosts           []string              `json:"hosts,omitzero" jsonschema:"the origins that it fetches from, as in https://api.example.com"`
	HostSettings    []string              `json:"host_settings,omitzero" jsonschema:"settings or secrets that hold a URL, whose origin it may fetch from once the operator sets them"`
	CommandSettings []string              `json:"command_settings,omitzero" jsonschema:"settings in which the operator may put a program and its arguments, for command.run"`
	Downloads       bool                  `json:"downloads,omitzero" jsonschema:"a download may follow an admitted host's redirect to any public one"`
	Tools           map[string]ToolSpec   `json:"tools,omitzero" jsonschema:"what the operator can grant to Agents"`
	Config          JSON                  `json:"config,omitzero" jsonschema:"the JSON Schema of its configuration, which is an object"`
	Secrets         map[string]SecretSpec `json:"secrets,omitzero"`
	Limits          Limits                `json:"limits,omitzero"`
	Connector       ConnectorSpec         `json:"connector,omitzero"`
	Executor        ExecutorSpec          `json:"executor,omitzero"`
}

// Is reports whether the package serves a kind.
func (m Manifest) Is(kind ExtensionKind) bool { return slices.Contains(m.Kinds, kind) }

// TakesCalls reports whether the Node keeps the package running. An executor runs only with a Session.
func (m Manifest) TakesCalls() bool {
	return m.Is(GateKind) || m.Is(ConnectorKind) || m.Is(PlacementKind) || len(m.Tools) > 0
}

// SecretUse says who gets to see a secret.
type SecretUse string

// The uses.
const (
	Injected SecretUse = "injected" // the Node adds it to a fetch
	Revealed SecretUse = "revealed" // the extension reads it
)

// Values implements Enum.
func (SecretUse) Values() []string { return []string{"injected", "revealed"} }

// SecretSpec declares one secret.
type SecretSpec struct {
	Use      SecretUse `json:"use"`
	Summary  string    `json:"summary,omitzero"`
	Optional bool      `json:"optional,omitzero"`
	Header   string    `json:"header,omitzero" jsonschema:"injected: the header that carries it"`
	Prefix   string    `json:"prefix,omitzero" jsonschema:"injected: the text before it, such as Bearer and a space"`
	Hosts    []string  `json:"hosts,omitzero" jsonschema:"injected: the origins that get it (default: every admitted one)"`
}

// Limits bound a gate or a connector.
type Limits struct {
	Seconds     int `json:"seconds,omitzero" jsonschema:"for one call (default and most: 60)"`
	Mebibytes   int `json:"mebibytes,omitzero" jsonschema:"of memory (default: 64 for each call of a module, 256 for a process; at most 1024)"`
	Concurrency int `json:"concurrency,omitzero" jsonschema:"calls at once (default 4, at most 32)"`
}

// Effective fills in the defaults.
func (m Manifest) Effective() Limits {
	memory := 64
	if m.Runtime == Process {
		memory = 256
	}
	return Limits{cmp.Or(m.Limits.Seconds, MaxCallSeconds), cmp.Or(m.Limits.Mebibytes, memory), cmp.Or(m.Limits.Concurrency, 4)}
}

// Listening is how a connector takes HTTP requests.
type Listening string

// The ways.
const (
	ListenForRequests Listening = "requests" // the Node serves the listener, and makes a call for each request
	ListenOnSocket    Listening = "socket"   // a process is handed a listener, and serves it
)

// Values implements Enum.
func (Listening) Values() []string { return []string{"requests", "socket"} }

// ConnectorSpec says what a connector feeds its source, and when it is called.
type ConnectorSpec struct {
	SourceSpec
	PollSeconds     int       `json:"poll_seconds,omitzero" jsonschema:"poll this often"`
	Listen          Listening `json:"listen,omitzero"`
	TLSSecrets      []string  `json:"tls_secrets,omitzero" jsonschema:"the revealed secrets with which it serves TLS on its socket; until all are set, it listens only on loopback"`
	MaxRequestBytes int64     `json:"max_request_bytes,omitzero" jsonschema:"the largest body that it is called with (default 1 MiB, at most 25 MiB)"`
	Consumes        []string  `json:"consumes,omitzero" jsonschema:"the types of the Node's events that it gets, each exact or ending in *"`
}

// ExecutorSpec says what an executor drives.
type ExecutorSpec struct {
	Capabilities []Capability `json:"capabilities,omitzero"`
	Agent        string       `json:"agent,omitzero" jsonschema:"the command that it drives, which the operator approves by digest"`
}
