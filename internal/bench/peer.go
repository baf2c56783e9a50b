package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/maiaos/maia/internal/rig"
)

const peerName = "Temporal"

// peer is Temporal's single-binary server, with its database in a file.
type peer struct {
	world      *rig.World
	program    string
	grpc, http string // ports
	server     *exec.Cmd
	client     *http.Client
}

func (b bench) newPeer(w *rig.World) *peer {
	return &peer{
		world: w, program: filepath.Join(b.tools, "temporal", "bin", "temporal"), grpc: freePort(), http: freePort(),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}},
	}
}

func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// start returns when the server answers a list.
func (p *peer) start() {
	p.server = p.world.Command(p.program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", p.grpc,
		"--http-port", p.http, "--db-filename", filepath.Join(p.world.Dir, "temporal.db"))
	p.server.Env = append([]string{"TEMPORAL_VERSION_CHECK_DISABLED=1"}, p.server.Env...)
	var complaints strings.Builder
	p.server.Stderr = &complaints
	check(p.server.Start())
	for deadline := time.Now().Add(time.Minute); p.request(http.MethodGet, "", "") != nil; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			cause := p.request(http.MethodGet, "", "")
			p.stop()
			check(fmt.Errorf("the peer did not start: %w\n%s", cause, &complaints))
		}
	}
}

func (p *peer) stop() {
	check(p.server.Process.Signal(syscall.SIGKILL))
	_ = p.server.Wait() // it reports the signal
}

// startWorkflow is the peer's durable command.
func (p *peer) startWorkflow(id string) error {
	return p.request(http.MethodPost, "/"+id, `{"workflowType":{"name":"task"},"taskQueue":{"name":"tasks"}}`)
}

func (p *peer) list() *exec.Cmd {
	return p.world.Command(p.program, "workflow", "list", "--address", "127.0.0.1:"+p.grpc)
}

func (p *peer) request(method, path, body string) error {
	url := "http://127.0.0.1:" + p.http + "/api/v1/namespaces/default/workflows" + path
	response, err := p.client.Do(must(http.NewRequest(method, url, strings.NewReader(body))))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the peer answered %s: %s", response.Status, answer)
	}
	return err
}
