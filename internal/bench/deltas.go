package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/socket"
	"github.com/maiaos/maia/sdk/wire"
)

// deltasEach, at one per 10 ms, is five seconds of a fast model.
const deltasEach = 500

func (b bench) deltas() {
	w, c, ids := b.scriptedWorld(clients)
	defer w.Close()
	for _, id := range ids {
		b.turn(c, id, "Load ;; say Ready")
	}
	delays := make([][]float64, len(ids))
	var viewers sync.WaitGroup
	for i, id := range ids {
		viewers.Go(func() {
			delays[i] = b.watchDeltas(c, id, func() { b.send(c, id, fmt.Sprintf(";; stream %d 10ms", deltasEach)) })
		})
	}
	viewers.Wait()
	all := slices.Concat(delays...)
	if len(all) != deltasEach*len(ids) {
		check(fmt.Errorf("viewers got %d of %d deltas", len(all), deltasEach*len(ids)))
	}
	report("Delta to an attached client, p95, 32 Sessions", "ms", percentile(all, 95), "one plugin round trip", b.roundTrip(w), atMost(50))
}

// watchDeltas attaches, starts a turn, and returns how long each of its deltas took to arrive.
func (b bench) watchDeltas(c *client.Client, id string, start func()) (delays []float64) {
	ref, live := op.SessionRef{Session: id}, false
	for record, err := range c.Stream(b.ctx, op.SessionAttach, op.SessionAttachInput{SessionRef: ref, Stay: true}) {
		switch check(err); {
		case record.CaughtUp:
			live = true
			start()
		case record.Delta != nil:
			delays = append(delays, milliseconds(time.Since(time.Unix(0, must(strconv.ParseInt(strings.TrimSpace(record.Delta.Text), 10, 64))))))
		case record.Ended != nil && live:
			return delays
		}
	}
	return delays
}

// roundTrip is the median time of an empty call to a plugin process.
func (b bench) roundTrip(w *rig.World) float64 {
	plugin := w.Maia(executor.ServeArg, "scripted")
	plugin.Dir, plugin.Env = must(os.MkdirTemp(w.Dir, "plugin")), pluginrpc.Env()
	plugin.Stdin = bytes.NewReader(must(wire.Marshal(executor.Start{Secret: "bench", Epoch: 1})))
	handshake := bufio.NewReader(must(plugin.StdoutPipe()))
	check(plugin.Start())
	check(pluginrpc.CheckHandshake(must(handshake.ReadString('\n'))))
	address := must(filepath.Glob(filepath.Join(plugin.Dir, "plugin*")))[0]
	link := must(executor.Attach(b.ctx, func(ctx context.Context) (net.Conn, error) { return socket.Dial(ctx, address) }, "bench", 0))
	defer link.Close()
	took := medians(5000, func() float64 { return timed(func() { check(link.Ping()) }) })
	link.Stop()
	check(plugin.Wait())
	return took[0]
}
