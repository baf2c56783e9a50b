// Package abi holds the messages between a Node and its gates and connectors. Both runtimes carry the same ones.
package abi

import (
	"time"

	"github.com/maiaos/maia/sdk/op"
)

const (
	// HostModule and HostFunction name the one function that a module imports, besides WASI.
	HostModule, HostFunction = "maia_v1", "exchange"

	// MaxMessageBytes bounds what an extension sends at once.
	MaxMessageBytes = op.MaxRequestBytes
)

// Instance is what every call says about the instance that is called.
type Instance struct {
	Name string `json:"name"`
	// Project is the name of its Project, if it has one.
	Project string `json:"project,omitzero"`
	// Config fits the manifest's schema, and has its defaults filled in.
	Config op.JSON `json:"config"`
	// Secrets holds the revealed ones.
	Secrets map[string]string `json:"secrets,omitzero"`
}

// Request is one call. Exactly one of the fields after Deadline is set.
type Request struct {
	Instance Instance  `json:"instance"`
	Deadline time.Time `json:"deadline"`

	Gate    *op.GateInput      `json:"gate,omitzero"`
	Poll    *Poll              `json:"poll,omitzero"`
	Receive *op.HTTPRequest    `json:"receive,omitzero"`
	Consume []op.Event         `json:"consume,omitzero"`
	Tool    *op.ToolCall       `json:"tool,omitzero"`
	Place   *op.PlacementOrder `json:"place,omitzero"`
}

// Poll asks a connector for what is new.
type Poll struct {
	// Cursor is what its last poll returned. It is empty at first.
	Cursor string `json:"cursor"`
}

// Reply answers a Request, with the field of the same name or with Error. A Consume is answered with no field.
type Reply struct {
	Error   *op.Error      `json:"error,omitzero"`
	Gate    *op.Verdict    `json:"gate,omitzero"`
	Poll    *Polled        `json:"poll,omitzero"`
	Receive *Received      `json:"receive,omitzero"`
	Tool    *op.ToolResult `json:"tool,omitzero"`
	Place   *op.Placed     `json:"place,omitzero"`
}

// Polled is what a poll found. The Node commits the events, and then the cursor.
type Polled struct {
	Events []op.NewEvent `json:"events,omitzero"`
	// Cursor replaces the last one, unless it is empty.
	Cursor string `json:"cursor,omitzero"`
	// More asks for the next poll at once, if the cursor has moved, and WaitSeconds for it to come no sooner than that.
	More        bool `json:"more,omitzero"`
	WaitSeconds int  `json:"wait_seconds,omitzero"`
}

// Received is what a request comes to. The Node commits the events, and then sends the response: 202 by default.
type Received struct {
	Events   []op.NewEvent   `json:"events,omitzero"`
	Response op.HTTPResponse `json:"response,omitzero"`
	// Poll asks for the next poll to come at once, for work that must not keep the sender waiting.
	Poll bool `json:"poll,omitzero"`
}

// Message is what a module hands to the host function. Exactly one field is set.
type Message struct {
	Call  *Call   `json:"call,omitzero"`
	Reply op.JSON `json:"reply,omitzero"`
}

// Call is an operation that a module calls. It is answered with the API's envelope.
type Call struct {
	Operation string  `json:"operation"`
	Input     op.JSON `json:"input,omitzero"`
	CommandID string  `json:"command_id,omitzero"`
}

// Start is the line that a process reads from its standard input. It exits when that input ends.
type Start struct {
	Instance Instance `json:"instance"`
	// Socket and Token reach the Node's API as this instance.
	Socket string `json:"socket"`
	Token  string `json:"token"`
	// Data is a folder of its own, which outlives the process.
	Data string `json:"data"`
	// Listener is the number of an inherited, listening descriptor, or zero.
	Listener int `json:"listener,omitzero"`
}
