package wasm

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// maxPrintedBytes bounds what one call writes to standard output and error.
const maxPrintedBytes = 64 << 10

type instanceKey struct{}

// instance runs _start once. It blocks in its first exchange until it is given a request.
type instance struct {
	*Module
	ctx      context.Context
	stop     context.CancelCauseFunc
	starting *time.Timer
	request  chan []byte
	// settled is closed once reply or failure is set.
	settled chan struct{}
	reply   []byte
	failure error

	// The rest belongs to the instance's goroutine.
	called  bool
	waiting []byte
	printed int
}

func (m *Module) start() *instance {
	i := &instance{Module: m, request: make(chan []byte, 1), settled: make(chan struct{})}
	i.ctx, i.stop = context.WithCancelCause(context.Background())
	i.starting = i.limitTime()
	go i.run()
	return i
}

func (i *instance) limitTime() *time.Timer {
	return time.AfterFunc(time.Duration(i.Limits.Seconds)*time.Second, func() {
		i.stop(op.Errorf(op.Timeout, "it was stopped at its limit of %d s", i.Limits.Seconds))
	})
}

func (i *instance) answer(ctx context.Context, request []byte) ([]byte, error) {
	defer i.limitTime().Stop()
	defer context.AfterFunc(ctx, func() { i.stop(ctx.Err()) })()
	i.request <- request
	<-i.settled
	return i.reply, i.failure
}

func (i *instance) run() {
	defer i.stop(nil)
	defer i.starting.Stop()
	memory, err := reserve(i.Limits.Mebibytes << 20)
	if err == nil {
		defer memory.release()
		// It gets the time and randomness, and no file, variable, argument or socket.
		config := wazero.NewModuleConfig().WithName("").WithStdout(i).WithStderr(i).
			WithSysWalltime().WithSysNanotime().WithNanosleep(i.sleep).WithRandSource(rand.Reader)
		ctx := experimental.WithMemoryAllocator(context.WithValue(i.ctx, instanceKey{}, i), memory)
		var module api.Module
		if module, err = i.runtime.InstantiateModule(ctx, i.compiled, config); module != nil {
			_ = module.Close(ctx) // it holds no file
		}
	}
	switch {
	case i.reply != nil:
		return
	case i.ctx.Err() != nil:
		i.failure = context.Cause(i.ctx)
	case memory != nil && memory.refused:
		i.failure = op.Errorf(op.TooLarge, "it ran out of memory at its limit of %d MiB", i.Limits.Mebibytes)
	case err != nil:
		cause, _, _ := strings.Cut(err.Error(), "\n")
		i.failure = op.Errorf(op.Failed, "it ended with no reply: %s", strings.TrimPrefix(cause, "module[] function[_start] failed: "))
	default:
		i.failure = op.Errorf(op.Malformed, "it ended with no reply")
	}
	close(i.settled)
}

func (i *instance) sleep(nanoseconds int64) {
	select {
	case <-time.After(time.Duration(nanoseconds)):
	case <-i.ctx.Done():
	}
}

func (i *instance) Write(printed []byte) (int, error) {
	if i.printed += len(printed); i.printed > maxPrintedBytes {
		i.abort(op.Errorf(op.TooLarge, "it printed more than the limit of 64 KiB"))
	}
	return i.Output.Write(printed)
}

// abort unwinds the module from within a host function.
func (i *instance) abort(cause error) {
	i.stop(cause)
	panic(sys.NewExitError(0))
}

// exchange is the host function: (message, size, into, capacity) -> the size of the answer that waits.
func exchange(ctx context.Context, module api.Module, stack []uint64) {
	i := ctx.Value(instanceKey{}).(*instance)
	message, inBounds := module.Memory().Read(uint32(stack[0]), uint32(stack[1]))
	switch {
	case !inBounds:
		i.abort(op.Errorf(op.Malformed, "its message lies outside its memory"))
	case !i.called && len(message) > 0:
		i.abort(op.Errorf(op.Malformed, "it sent a message before it asked for its request"))
	case !i.called:
		i.starting.Stop()
		i.called, i.waiting = true, <-i.request
	case len(message) > 0:
		i.waiting = i.handle(message)
	}
	if uint64(len(i.waiting)) <= uint64(uint32(stack[3])) && !module.Memory().Write(uint32(stack[2]), i.waiting) {
		i.abort(op.Errorf(op.Malformed, "its buffer lies outside its memory"))
	}
	stack[0] = uint64(len(i.waiting))
}

func (i *instance) handle(data []byte) (answer []byte) {
	message, err := abi.DecodeMessage(data) // which copies what it keeps
	if err := cmp.Or(err, context.Cause(i.ctx)); err != nil {
		i.abort(err)
	}
	if message.Reply != nil {
		i.reply = message.Reply
		close(i.settled)
		i.abort(nil)
	}
	result, err := i.Call(i.ctx, *message.Call)
	switch {
	case i.ctx.Err() != nil:
		i.abort(nil) // the first cause stands
	case err != nil:
		return store.Encode(wire.Envelope[op.None]{Error: op.AsError(err)})
	}
	return store.Encode(wire.Envelope[op.JSON]{OK: true, Result: &result})
}
