// Package op declares every operation that a Node serves, with its messages and errors.
//
// An operation is declared once. Its route, typed client call, validation, JSON Schema, command-line flags and
// reference page all come from that declaration.
package op

import (
	"reflect"
	"slices"
	"strings"
)

// Protocol is the version of the API. A client and a Node must agree on it.
const Protocol = 1

// Kind says how an operation runs.
type Kind string

const (
	// Query reads, and leaves no receipt.
	Query Kind = "query"
	// Stream reads, and answers with a sequence of records.
	Stream Kind = "stream"
	// Command changes the store in one transaction, with a receipt.
	Command Kind = "command"
	// Effect records an intent, acts outside the store, and then settles the intent.
	Effect Kind = "effect"
)

// Risk says what a mistaken call would cost.
type Risk string

const (
	// Read changes nothing.
	Read Risk = "read"
	// Reversible can be undone by another operation.
	Reversible Risk = "reversible"
	// Consequential needs a preview and the operator's confirmation.
	Consequential Risk = "consequential"
)

// Role is a kind of caller.
type Role string

const (
	// Operator is the person who owns the home. Every operation admits this role, unless it is OnlyCallers.
	Operator Role = "operator"
	// Coordinator is the operator's own agent.
	Coordinator Role = "coordinator"
	// Worker is a Session's executor. It reaches its own Project only.
	Worker Role = "worker"
	// Orchestrator is a worker that may also start and drive children of its own.
	Orchestrator Role = "orchestrator"
	// ExtensionRole is a gate or a connector. It calls only the operations that it was granted, within its scope.
	ExtensionRole Role = "extension"
	// SourceRole is a script that feeds one event source.
	SourceRole Role = "source"
)

// Spec describes an operation, whatever its types.
type Spec struct {
	Name    string // noun.verb, which is also the command line
	Summary string
	Kind    Kind
	Risk    Risk
	Callers []Role // who may call it besides the operator
	Tool    string // its name for models; empty when they may not call it
	Example string // a command line that can be pasted
	// Interrupts says that it cuts work short, and Repeatable that a second call does no more than the first.
	Interrupts, Repeatable bool
	// OnlyCallers marks an operation on what belongs to its caller. It has no command, and its Example is an input.
	OnlyCallers bool
	// Cockpit lets the browser cockpit call it, as the operator would.
	Cockpit bool
	// MaxBytes replaces MaxRequestBytes when it is set.
	MaxBytes int64

	In, Out reflect.Type
}

// Admits reports whether a caller in this role may call the operation.
func (s *Spec) Admits(role Role) bool {
	return role == Operator && !s.OnlyCallers || slices.Contains(s.Callers, role)
}

// Writes reports whether a call leaves a receipt.
func (s *Spec) Writes() bool { return s.Kind == Command || s.Kind == Effect }

// Op is an operation that takes In and answers with Out, or with a sequence of Out when it is a stream.
type Op[In, Out any] struct{ *Spec }

var declared []*Spec

func declare[In, Out any](spec Spec) Op[In, Out] {
	spec.In, spec.Out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	declared = append(declared, &spec)
	return Op[In, Out]{&spec}
}

// All returns every declared operation, by name.
func All() []*Spec {
	return slices.SortedFunc(slices.Values(declared), func(a, b *Spec) int { return strings.Compare(a.Name, b.Name) })
}

// Named returns the operation with this name, or nil.
func Named(name string) *Spec {
	if i := slices.IndexFunc(declared, func(s *Spec) bool { return s.Name == name }); i >= 0 {
		return declared[i]
	}
	return nil
}

var (
	extensions  = []Role{ExtensionRole}
	drivers     = []Role{Coordinator, ExtensionRole}
	everyone    = []Role{Coordinator, Worker, Orchestrator, ExtensionRole}
	coordinator = []Role{Coordinator}
	agents      = []Role{Coordinator, Worker, Orchestrator}
	sessions    = []Role{Worker, Orchestrator}
	delegators  = []Role{Coordinator, Orchestrator}
	supervisors = []Role{Coordinator, Orchestrator, ExtensionRole}
)

// None is the input of an operation that takes none.
type None struct{}

// Paging selects one page of a list.
type Paging struct {
	Limit  int    `json:"limit,omitzero" tool:"-" jsonschema:"how many items to return (default 50, at most 1000)"`
	Cursor string `json:"cursor,omitzero" jsonschema:"the next of the page before"`
}

// Page is one page of a list.
type Page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next" jsonschema:"the cursor of the following page, or null on the last one"`
}
