package extension

import (
	"context"
	"errors"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Node carries out a call, and returns the JSON of its result.
type Node func(context.Context, abi.Call) (op.JSON, error)

type (
	nodeKey      struct{}
	commandIDKey struct{}
)

// WithNode makes a context's calls go to node. Serve does so for every call; a unit test does it to stand in for a Node.
func WithNode(ctx context.Context, node Node) context.Context {
	return context.WithValue(ctx, nodeKey{}, node)
}

// WithCommandID makes a command safe to repeat: the same ID with the same input returns the first result.
func WithCommandID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, commandIDKey{}, id)
}

// Call runs an operation that the manifest names and the operator has granted. Its error is an *op.Error.
func Call[In, Out any](ctx context.Context, o op.Op[In, Out], in In) (out Out, err error) {
	node, served := ctx.Value(nodeKey{}).(Node)
	if !served {
		return out, op.Errorf(op.NoNode, "%s was called with no Node", o.Name).Next("pass on the context of the call, or use extension.WithNode in a test")
	}
	call := abi.Call{Operation: o.Name}
	call.CommandID, _ = ctx.Value(commandIDKey{}).(string)
	if call.Input, err = wire.Marshal(in); err != nil {
		return out, err
	}
	result, err := node(ctx, call)
	if err != nil {
		return out, err
	}
	return wire.Unmarshal[Out](result)
}

// Data decodes the data of the event that a gate was asked about.
func Data[T any](in op.GateInput) (data T, err error) {
	if in.Event == nil || in.Event.Data == nil {
		return data, errors.New("this gate needs an event")
	}
	return wire.Unmarshal[T](in.Event.Data)
}

// NewEvent encodes an event for a connector to return.
func NewEvent[T any](eventType, id string, data T) (op.NewEvent, error) {
	encoded, err := wire.Marshal(data)
	return op.NewEvent{Type: eventType, ID: id, Data: encoded}, err
}
