package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
)

const simulatedWorkers = 1000

// cluster is a Node whose placement talks to a stand-in for Nomad, which hands each job's enrolment to start.
type cluster struct {
	*rig.World
	client *client.Client
	node   int
	close  func()
}

func (b bench) newCluster(start func(w *rig.World, enrolment string)) cluster {
	w := must(rig.NewWorld(repository(), b.Scripted))
	nomad := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		switch r.Method {
		case http.MethodGet:
			fmt.Fprint(answer, `[{"ClientStatus":"running"}]`)
			return
		case http.MethodPut:
			start(w, gjson.GetBytes(must(io.ReadAll(r.Body)), "Job.TaskGroups.0.Tasks.0.Env."+op.EnrolmentVariable).Str)
		}
		fmt.Fprint(answer, "{}")
	}))
	check(w.Write("home/config.jsonc", fmt.Sprintf(`{"slots": %d, "idle_seconds": 3600, "workers": {"listen": %q}}`, simulatedWorkers, rig.FreeAddress())))
	must(rig.Output(w.Maia("connection", "add", "bench", "--executor", "scripted")))
	must(rig.Output(w.Maia("extension", "configure", "nomad", "--set", "address="+nomad.URL, "--yes")))
	c := must(w.Client())
	return cluster{w, c, must(c.Call(b.ctx, op.NodeStatus, op.None{})).PID, func() { w.Close(); nomad.Close() }}
}

func (b bench) launchRemote(c cluster) string {
	accepted := must(c.client.Call(b.ctx, op.SessionCreate, op.SessionCreateInput{Project: c.Repo, Prompt: "Load ;; stream 0 1ms", Placement: "nomad"}))
	b.await(c.client, accepted.Accepted)
	return accepted.ID
}

// busy is the processor time, in milliseconds, of the Node and of the programs that it has run.
func (c cluster) busy() (millis float64) {
	const millisPerTick = 10
	_, fields, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", c.node)))), ") ")
	for _, ticks := range strings.Fields(fields)[11:15] {
		millis += millisPerTick * must(strconv.ParseFloat(ticks, 64))
	}
	return millis
}

func (b bench) workers() {
	b.realWorkers()
	pluginrpc.AcceptJSON()
	c := b.newCluster(func(_ *rig.World, enrolment string) { go simulate(b.ctx, enrolment) })
	defer c.close()
	ids, memory := make([]string, simulatedWorkers), mebibytes(c.node, "Pss_Anon")
	inParallel(len(ids), 4, func(i int) { ids[i] = b.launchRemote(c) })
	roundTrip := b.roundTrip(c.World)
	for _, perSecond := range []int{5, 10, 25, 50} {
		p95, micros := b.streamAll(c, ids, perSecond)
		report(fmt.Sprintf("Delta from a worker, p95, 1,000 sending %d a second", perSecond), "ms", p95, "one plugin round trip", roundTrip, atMost(50))
		reportCost(fmt.Sprintf("The Node's processor time for a delta, at %d,000 a second", perSecond), "µs", micros)
	}
	reportCost("The Node's own memory for a worker, of 1,000", "MiB", (mebibytes(c.node, "Pss_Anon")-memory)/simulatedWorkers)
	reportCost("The Node's descriptors for a worker", "", float64(len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", c.node)))))/simulatedWorkers)
}

// realWorkers measures what a launch and a turn that changes a file cost the Node, which is mostly git.
func (b bench) realWorkers() {
	var workers sync.WaitGroup
	c := b.newCluster(func(w *rig.World, enrolment string) {
		worker := w.Maia("worker", "--home", filepath.Join(w.Dir, "machine"))
		worker.Env = append(slices.Clip(worker.Env), op.EnrolmentVariable+"="+enrolment)
		workers.Go(func() { must(rig.Output(worker)) })
	})
	defer c.close()
	const launches, turns = 20, 50
	id, before := b.launchRemote(c), c.busy()
	for range launches {
		b.launchRemote(c)
	}
	launched := c.busy()
	for i := range turns {
		b.turn(c.client, id, fmt.Sprintf(";; run echo %d > pkg0/file0.txt", i))
	}
	reportCost("The Node's processor time for a new Session on a worker", "ms", (launched-before)/launches)
	reportCost("The Node's processor time for a worker's turn that changes a file", "ms", (c.busy()-launched)/turns)
	must(rig.Output(c.Maia("node", "stop")))
	workers.Wait()
}

// streamAll has every Session stream for some seconds, with a viewer on some. It measures once all have begun, and before any ends.
func (b bench) streamAll(c cluster, ids []string, perSecond int) (p95, microsPerDelta float64) {
	const window = 5 * time.Second
	send := func(id string) op.Accepted { return b.send(c.client, id, "Stream") }
	chorus := newChorus(len(ids), perSecond, window)
	turns, delays := make([]op.Accepted, len(ids)), make([][]float64, clients)
	var viewers sync.WaitGroup
	for i := range delays {
		viewers.Go(func() { delays[i] = b.watchDeltas(c.client, ids[i], func() { turns[i] = send(ids[i]) }) })
	}
	inParallel(len(ids)-clients, 4, func(i int) { turns[clients+i] = send(ids[clients+i]) })
	chorus.ready.Wait()
	before := c.busy()
	close(chorus.begin)
	chorus.sent.Wait()
	spent := c.busy() - before
	close(chorus.end)
	viewers.Wait()
	for _, turn := range turns {
		b.await(c.client, turn)
	}
	all := slices.Concat(delays...)
	if len(all) != chorus.each*clients {
		check(fmt.Errorf("viewers got %d of %d deltas", len(all), chorus.each*clients))
	}
	return percentile(all, 95), 1000 * spent / float64(chorus.each*len(ids))
}

func inParallel(count, width int, act func(i int)) {
	var all sync.WaitGroup
	for lane := range width {
		all.Go(func() {
			for i := lane; i < count; i += width {
				act(i)
			}
		})
	}
	all.Wait()
}
