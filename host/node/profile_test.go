package node

import (
	"context"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/socket"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// BenchmarkCommands has the Node and its clients in one process, so that one profile shows both.
func BenchmarkCommands(b *testing.B) {
	w := must(rig.NewWorld(map[string]string{"a": "a"}, ""))
	defer os.RemoveAll(w.Dir)
	defer w.Model.Close()
	h := must(layout.Create(w.Home))
	n := newNode(h)
	must(0, n.assemble(b.Context(), Config{Executors: []executor.Manifest{{Name: "none"}}}))
	defer n.store.Close()
	listener := must(socket.Listen(h.Socket()))
	ctx, stop := context.WithCancel(b.Context())
	var serving sync.WaitGroup
	serving.Go(func() { must(0, n.serve(ctx, listener, false)) })
	defer serving.Wait()
	defer stop()

	c := must(w.Client())
	sessions := make(chan string, 32)
	for range cap(sessions) {
		sessions <- must(c.Call(ctx, op.SessionCreate, op.SessionCreateInput{Project: w.Repo})).ID
	}
	var serial atomic.Int64
	b.SetParallelism(max(1, cap(sessions)/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		var in op.SessionRenameInput
		for in.Session = <-sessions; pb.Next(); {
			in.Title = "Title " + strconv.FormatInt(serial.Add(1), 10)
			must(c.Call(ctx, op.SessionRename, in))
		}
		sessions <- in.Session
	})
}
