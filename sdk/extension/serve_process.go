//go:build !wasip1

package extension

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"slices"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/sandbox"
)

type processParts struct {
	executor executor.Executor
	listen   func(context.Context, abi.Instance, net.Listener) error
}

type dataKey struct{}

// Executor drives an agent. It needs a process.
func Executor(e executor.Executor) Part { return func(p *parts) { p.executor = e } }

// Listen serves the listener of a connector whose manifest has "listen": "socket", for protocols that stream. It needs
// a process. The limits of a call do not apply: call op.EventIngest, and answer only once that has returned.
func Listen[Config any](serve func(context.Context, Self[Config], net.Listener) error) Part {
	return func(p *parts) {
		p.listen = func(ctx context.Context, instance abi.Instance, listener net.Listener) error {
			self, err := selfOf[Config](instance)
			if err != nil {
				return err
			}
			return serve(ctx, self, listener)
		}
	}
}

// DataFolder is the one folder of a process that outlives it.
func DataFolder(ctx context.Context) string {
	folder, _ := ctx.Value(dataKey{}).(string)
	return folder
}

// Serve answers calls until the Node ends the process. Call it first in main.
func Serve(all ...Part) {
	p := assemble(all)
	if p.executor != nil {
		if sandbox.Enter(); slices.Contains(os.Args, executor.ServeArg) {
			executor.Serve(p.executor)
		}
	}
	start := pluginrpc.AwaitStart()
	relay := pluginrpc.Relay(start)
	equip := func(ctx context.Context) context.Context {
		return context.WithValue(WithNode(ctx, relay), dataKey{}, start.Data)
	}
	if start.Listener != 0 {
		go func() {
			log.Fatalf("the listener is no longer served: %v", p.serveListener(equip(context.Background()), start))
		}()
	}
	pluginrpc.ServeCalls(func(ctx context.Context, request []byte) []byte { return p.answer(equip(ctx), request) })
}

func (p *parts) serveListener(ctx context.Context, start abi.Start) error {
	if p.listen == nil {
		return errors.New("its manifest calls for extension.Listen, which it does not pass to Serve")
	}
	listener, err := net.FileListener(os.NewFile(uintptr(start.Listener), "listener"))
	if err != nil {
		return err
	}
	return p.listen(ctx, start.Instance, listener)
}
