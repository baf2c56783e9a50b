package scenario

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// TestWorkers runs Sessions on real workers, which a stand-in for a cluster starts on this machine.
func TestWorkers(t *testing.T) { run(t, "workers", binaries.Scripted, "RUNTIME=process") }

// TestEveryAgentMoves resumes each pinned agent CLI's conversation on another worker.
func TestEveryAgentMoves(t *testing.T) {
	need.Time(t)
	t.Parallel()
	for _, agent := range rig.Agents() {
		t.Run(agent.Name, func(t *testing.T) {
			run(t, "moving", strings.Join(append([]string{binaries.Released}, folders(t, agent)...), ":"), "AGENT="+agent.Name, "RUNTIME=process")
		})
	}
}

// cluster starts each worker on the next of its machines, which are folders, and stands between them and the Node.
type cluster struct {
	maia, work string
	machines   int

	mu      sync.Mutex
	changed *sync.Cond
	workers map[string]*exec.Cmd
	last    *exec.Cmd
	running int
	// full is why nothing is placed, and cut drops what either side sends.
	full  string
	cut   bool
	needs op.Needs
}

var clusters sync.Map

const placementManifest = `{"version": "1", "kinds": ["placement"], "operations": ["http.fetch"], "host_settings": ["cluster"],
	"config": {"type": "object", "properties": {"cluster": {"type": "string"}}}}`

func init() { //nolint:gochecknoinits // its commands call others
	commands["cluster"] = clusterCommand
	// await-queued COUNT TEXT: waits until so many entries of the queue wait for that.
	commands["await-queued"] = func(ts *testscript.TestScript, _ bool, args []string) {
		awaitRecord(ts, op.EventWatch, op.EventWatchInput{From: 1}, func(op.Event) bool {
			ts.Check(ts.Exec("maia", "queue", "--json"))
			return strings.Count(ts.ReadFile("stdout"), args[1]) == number(ts, args[0])
		})
	}
}

// cluster VERB:
//
//	start LEASE N  sets the Node up to take workers on N machines, and admits the placement "probe"
//	full REASON    places nothing until it is given none
//	cut, heal      the network between the Node and the workers
//	kill, drain    SIGKILL or SIGTERM, to the last worker
//	await COUNT    waits until so many workers run
//	needs          prints those of the last
//	replay         runs the last worker's enrolment again
func clusterCommand(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		startCluster(ts, args[1], number(ts, args[2]))
		return
	}
	found, _ := clusters.Load(ts)
	c := found.(*cluster)
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.changed.Broadcast()
	switch args[0] {
	case "full":
		c.full = args[1]
	case "cut", "heal":
		c.cut = args[0] == "cut"
	case "kill", "drain":
		ts.Check(c.last.Process.Signal(map[string]os.Signal{"kill": syscall.SIGKILL, "drain": syscall.SIGTERM}[args[0]]))
	case "await":
		for c.running != number(ts, args[1]) {
			c.changed.Wait()
		}
	case "needs":
		fmt.Fprintln(ts.Stdout(), c.needs)
	case "replay":
		again := exec.Command(c.maia, c.last.Args[1:]...)
		again.Env = c.last.Env
		c.mu.Unlock()
		said, err := again.CombinedOutput()
		c.mu.Lock()
		fmt.Fprintln(ts.Stdout(), string(said), err)
	}
}

func startCluster(ts *testscript.TestScript, lease string, machines int) {
	c := &cluster{machines: machines, maia: filepath.Join(ts.Getenv("BIN"), "maia"), work: ts.Getenv("WORK"), workers: map[string]*exec.Cmd{}}
	c.changed = sync.NewCond(&c.mu)
	clusters.Store(ts, c)
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	node, server := rig.FreeAddress(), httptest.NewServer(c)
	ctx, cancel := context.WithCancel(context.Background())
	go sandbox.Forward(ctx, relay, func(ctx context.Context) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", node)
		return cuttable{conn, c}, err
	})
	ts.Defer(func() {
		clusterCommand(ts, false, []string{"heal"})
		ts.Check(ts.Exec("maia", "node", "stop", "--now"))
		clusterCommand(ts, false, []string{"await", "0"})
		cancel()
		server.Close()
		if left := rig.ProcessesUnder(filepath.Join(c.work, "machines")); len(left) > 0 {
			ts.Fatalf("left running: %v", left)
		}
	})
	commands["settings"](ts, false, []string{fmt.Sprintf(`{"workers": {"listen": %q, "address": %q, "lease_seconds": %s}}`, node, relay.Addr(), lease)})
	ts.Check(os.WriteFile(filepath.Join(c.work, "placement"), []byte(placementManifest), 0o600))
	commands["probe"](ts, false, []string{"placement"})
	ts.Check(ts.Exec("maia", "extension", "admit", ts.Getenv("FILE"), "--digest", ts.Getenv("DIGEST"), "--yes"))
	ts.Check(ts.Exec("maia", "extension", "configure", "probe", "--set", "cluster="+server.URL, "--yes"))
}

// cuttable holds up both directions, and closes neither, as a network that drops packets does.
type cuttable struct {
	net.Conn
	*cluster
}

func (c cuttable) awaitNetwork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.cut {
		c.changed.Wait()
	}
}

func (c cuttable) Read(data []byte) (int, error) {
	defer c.awaitNetwork()
	return c.Conn.Read(data)
}

func (c cuttable) Write(data []byte) (int, error) {
	c.awaitNetwork()
	return c.Conn.Write(data)
}

func (c *cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var order op.PlacementOrder
	_ = json.UnmarshalRead(r.Body, &order) // the probe has encoded it
	c.mu.Lock()
	defer c.mu.Unlock()
	if order.Action == op.StartWorker && c.workers[order.ID] == nil {
		c.last = exec.Command(c.maia, "worker", "--home", filepath.Join(c.work, "machines", strconv.Itoa(len(c.workers)%c.machines)))
		c.last.Env, c.last.Stderr = []string{"PATH=" + rig.SystemPath, op.EnrolmentVariable + "=" + order.Enrolment}, os.Stderr
		c.workers[order.ID], c.needs = c.last, order.Needs
	}
	_ = json.MarshalWrite(w, c.observe(c.workers[order.ID], order.Action)) // a probe that has left asks again
}

func (c *cluster) observe(worker *exec.Cmd, action op.PlacementAction) op.Placed {
	switch {
	case worker == nil:
		return op.Placed{State: op.WorkerAbsent}
	case worker.Err != nil:
		return op.Placed{State: op.WorkerEnded, Reason: worker.Err.Error()}
	case worker.Process == nil && (c.full != "" || action == op.StopWorker):
		return op.Placed{State: op.WorkerUnplaced, Reason: c.full}
	case worker.Process == nil:
		if worker.Err = worker.Start(); worker.Err == nil {
			c.running++
			go c.reap(worker)
		}
	case c.cut:
		return op.Placed{State: op.WorkerLost}
	}
	return op.Placed{State: op.WorkerStarted}
}

func (c *cluster) reap(worker *exec.Cmd) {
	state, _ := worker.Process.Wait() // it is this process's child
	c.mu.Lock()
	defer c.mu.Unlock()
	worker.Err = errors.New(state.String())
	c.running--
	c.changed.Broadcast()
}
