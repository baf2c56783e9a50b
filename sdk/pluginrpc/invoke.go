package pluginrpc

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json/v2"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// ServeArg is the argument that a gate or a connector is started with.
	ServeArg = "serve-extension"

	extensionService, invokeMethod = "maia.Extension", "Invoke"
)

// AwaitStart reads what the Node starts a gate or a connector with. The process then exits when the Node goes.
func AwaitStart() (start abi.Start) {
	input := bufio.NewReader(os.Stdin)
	line, err := input.ReadBytes('\n')
	if err := cmp.Or(err, json.Unmarshal(line, &start)); err != nil {
		log.Fatalf("this is a Maia extension, which only a Node can start: %v", err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, input) // any end of it is the Node's
		os.Exit(0)
	}()
	return start
}

// ServeCalls answers each abi.Request with an abi.Reply, both as JSON. Calls may overlap.
func ServeCalls(answer func(ctx context.Context, request []byte) (reply []byte)) {
	Serve(&grpc.ServiceDesc{ServiceName: extensionService, Methods: []grpc.MethodDesc{{
		MethodName: invokeMethod,
		Handler: func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			var request Raw
			if err := decode(&request); err != nil {
				return nil, err
			}
			return new(Raw(answer(ctx, request))), nil
		},
	}}})
}

// Invoke makes one call of a gate or a connector.
func Invoke(ctx context.Context, conn *grpc.ClientConn, request abi.Request) (reply Raw, err error) {
	err = conn.Invoke(ctx, "/"+extensionService+"/"+invokeMethod, &request, &reply, JSON(), grpc.MaxCallRecvMsgSize(abi.MaxMessageBytes))
	if status.Code(err) == codes.ResourceExhausted {
		return nil, abi.ErrTooLarge()
	}
	return reply, err
}

// Relay makes an extension's calls over the Node's socket.
func Relay(start abi.Start) func(context.Context, abi.Call) (op.JSON, error) {
	node := client.New(start.Socket, start.Token)
	return func(ctx context.Context, call abi.Call) (op.JSON, error) {
		spec := op.Named(call.Operation)
		if spec == nil || spec.Kind == op.Stream {
			return nil, op.Errorf(op.NotFound, "there is no operation %.80q that an extension can call", call.Operation)
		}
		if call.Input == nil {
			call.Input = op.JSON("{}")
		}
		return node.Call(ctx, client.Untyped(spec), call.Input, client.WithCommandID(cmp.Or(call.CommandID, client.NewCommandID())))
	}
}
