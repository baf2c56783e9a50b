// Package extension is the kit for writing gates and connectors. The same source builds as a Wasm module and as a process:
//
//	func main() { extension.Serve(extension.Gate(decide)) }
//
//	func decide(ctx context.Context, self extension.Self[Config], in op.GateInput) (op.Verdict, error) {
//		return extension.Fire("it is time"), nil
//	}
//
// A module gets a fresh instance for each call, so keep nothing in variables: use op.StateGet and op.StatePut.
package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Self is the instance that is called, with its configuration decoded.
type Self[Config any] struct {
	Name string
	// Project is the name of its Project, if it has one.
	Project string
	Config  Config
	// Secrets holds the revealed ones, by name.
	Secrets map[string]string
}

// Polled and Received are what a connector returns.
type (
	Polled   = abi.Polled
	Received = abi.Received
)

// Part is one job that an extension does. Pass each to Serve.
type Part func(*parts)

// handler answers one kind of request.
type handler func(context.Context, abi.Request) (abi.Reply, error)

type parts struct {
	gate, poll, receive, consume, place handler
	tools                               map[string]handler
	processParts
}

// Gate decides whether work fires. An error never fires.
func Gate[Config any](decide func(context.Context, Self[Config], op.GateInput) (op.Verdict, error)) Part {
	return func(p *parts) {
		p.gate = typed(func(ctx context.Context, self Self[Config], request abi.Request) (abi.Reply, error) {
			verdict, err := decide(ctx, self, *request.Gate)
			return abi.Reply{Gate: &verdict}, err
		})
	}
}

// Fire is the verdict that starts the work, and hands it the output.
func Fire(output string) op.Verdict { return op.Verdict{Fire: true, Output: output} }

// Skip is the verdict that starts nothing.
func Skip(reason string) op.Verdict { return op.Verdict{Output: reason} }

// Poll finds what is new since a cursor. After a crash the same cursor comes again, and repeated events are dropped.
func Poll[Config any](poll func(ctx context.Context, self Self[Config], cursor string) (Polled, error)) Part {
	return func(p *parts) {
		p.poll = typed(func(ctx context.Context, self Self[Config], request abi.Request) (abi.Reply, error) {
			polled, err := poll(ctx, self, request.Poll.Cursor)
			return abi.Reply{Poll: &polled}, err
		})
	}
}

// Receive turns an HTTP request into events. The sender is answered once they are committed.
func Receive[Config any](receive func(context.Context, Self[Config], op.HTTPRequest) (Received, error)) Part {
	return func(p *parts) {
		p.receive = typed(func(ctx context.Context, self Self[Config], request abi.Request) (abi.Reply, error) {
			received, err := receive(ctx, self, *request.Receive)
			return abi.Reply{Receive: &received}, err
		})
	}
}

// Refuse answers a request with a status and a reason, and stores nothing.
func Refuse(status int, reason string) Received {
	return Received{Response: op.HTTPResponse{Status: status, Body: []byte(reason + "\n")}}
}

// Consume takes the Node's events, in order. After an error or a crash the same ones come again.
func Consume[Config any](consume func(context.Context, Self[Config], []op.Event) error) Part {
	return func(p *parts) {
		p.consume = typed(func(ctx context.Context, self Self[Config], request abi.Request) (abi.Reply, error) {
			return abi.Reply{}, consume(ctx, self, request.Consume)
		})
	}
}

// Tool serves one of the manifest's tools. Return an *op.Error to give its caller a code and a next step.
func Tool[Config, In, Out any](name string, run func(context.Context, Self[Config], op.ToolCall, In) (Out, error)) Part {
	return func(p *parts) {
		p.tools[name] = typed(func(ctx context.Context, self Self[Config], request abi.Request) (abi.Reply, error) {
			in, err := wire.Unmarshal[In](request.Tool.Arguments)
			if err != nil {
				return abi.Reply{}, err
			}
			out, err := run(ctx, self, *request.Tool, in)
			result, unencoded := wire.Marshal(out)
			return abi.Reply{Tool: &op.ToolResult{Result: result}}, cmp.Or(err, unencoded)
		})
	}
}

// Placement starts, observes and stops workers. Any order may come again. An op.Unavailable error has it tried again.
func Placement[Config any](carryOut func(context.Context, Self[Config], op.PlacementOrder) (op.Placed, error)) Part {
	return func(p *parts) {
		p.place = typed(func(ctx context.Context, self Self[Config], request abi.Request) (abi.Reply, error) {
			placed, err := carryOut(ctx, self, *request.Place)
			return abi.Reply{Place: &placed}, err
		})
	}
}

// BuiltIn is an extension that is linked into maia, which serves it by running itself again.
type BuiltIn struct {
	Name string
	// Manifest is the text of its extension.jsonc.
	Manifest []byte
	// Files may hold templates of Routines, as routines/NAME.jsonc.
	Files fs.FS
	Parts func() []Part
}

func typed[Config any](handle func(context.Context, Self[Config], abi.Request) (abi.Reply, error)) handler {
	_, _ = selfOf[Config](abi.Instance{Config: op.JSON("{}")}) // builds the decoder while the instance still waits for its call
	return func(ctx context.Context, request abi.Request) (abi.Reply, error) {
		self, err := selfOf[Config](request.Instance)
		if err != nil {
			return abi.Reply{}, err
		}
		return handle(ctx, self, request)
	}
}

func selfOf[Config any](instance abi.Instance) (Self[Config], error) {
	config, err := wire.Unmarshal[Config](instance.Config)
	return Self[Config]{instance.Name, instance.Project, config, instance.Secrets}, err
}

func assemble(all []Part) *parts {
	p := &parts{tools: map[string]handler{}}
	for _, add := range all {
		add(p)
	}
	return p
}

// answer turns a request into a reply, both as JSON, whatever the author's function does.
func (p *parts) answer(ctx context.Context, request []byte) []byte {
	reply, err := p.handle(ctx, request)
	if err == nil {
		var encoded []byte
		if encoded, err = wire.Marshal(reply); err == nil {
			return encoded
		}
	}
	failure := *op.AsError(err)
	if failure.Code == op.Internal { // the usual next step is for a fault of the Node's
		failure.Hint = ""
	}
	if errors.Is(err, context.DeadlineExceeded) {
		failure.Code = op.Timeout
	}
	encoded, _ := wire.Marshal(abi.Reply{Error: &op.Error{Code: failure.Code, Message: err.Error(), Hint: failure.Hint}}) // an op.Error always encodes
	return encoded
}

func (p *parts) handle(ctx context.Context, encoded []byte) (reply abi.Reply, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n%s", fault, debug.Stack())
			err = fmt.Errorf("panic: %v", fault)
		}
	}()
	request, err := wire.Unmarshal[abi.Request](encoded)
	if err != nil {
		return reply, err
	}
	serve, part := p.consume, "Consume"
	switch {
	case request.Gate != nil:
		serve, part = p.gate, "Gate"
	case request.Poll != nil:
		serve, part = p.poll, "Poll"
	case request.Receive != nil:
		serve, part = p.receive, "Receive"
	case request.Place != nil:
		serve, part = p.place, "Placement"
	case request.Tool != nil:
		serve, part = p.tools[request.Tool.Tool], "Tool for "+request.Tool.Tool
	}
	if serve == nil {
		return reply, fmt.Errorf("its manifest calls for extension.%s, which it does not pass to Serve", part)
	}
	ctx, cancel := context.WithDeadline(ctx, request.Deadline)
	defer cancel()
	return serve(ctx, request)
}
