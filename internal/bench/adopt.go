package main

import (
	"fmt"
	"syscall"
	"time"

	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
)

const adopted = 100

func (b bench) adopt() {
	busy, c, ids := b.scriptedWorld(adopted)
	defer busy.Close()
	for _, id := range ids {
		b.turn(c, id, "Load ;; say Ready")
		b.send(c, id, ";; stall")
	}
	empty, _, _ := b.scriptedWorld(0)
	defer empty.Close()
	took := medians(9, paused(b.restart(busy, adopted)), paused(b.restart(empty, 0)))
	report("A start that adopts 100 running turns", "ms", took[0], "an empty start", took[1], atMost(5))
}

// restart kills a world's Node, and times the next until it is connected to every executor.
func (b bench) restart(w *rig.World, executors int) func() float64 {
	c := must(w.Client())
	status := func() op.Node { return must(c.Call(b.ctx, op.NodeStatus, op.None{})) }
	return func() float64 {
		pid := status().PID
		check(syscall.Kill(pid, syscall.SIGKILL))
		check(daemon.AwaitExit(b.ctx, pid))
		time.Sleep(pause)
		return timed(func() {
			must(rig.Output(w.Maia("node", "start")))
			for now := status(); now.Attached < executors; now = status() {
				if now.Running != executors {
					check(fmt.Errorf("%d of %d turns are still running", now.Running, executors))
				}
				time.Sleep(time.Millisecond)
			}
		})
	}
}
