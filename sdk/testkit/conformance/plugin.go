package conformance

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/socket"
	"github.com/maiaos/maia/sdk/wire"
)

const stopLimit = 15 * time.Second

// plugin is one activation.
type plugin struct {
	session         *Session
	cmd             *exec.Cmd
	exited          chan struct{}
	address, secret string
	link            *executor.Link
	// received is the number of the last durable report.
	received int64
}

func (s *Session) startPlugin() *plugin {
	s.Helper()
	s.epoch++
	p := &plugin{session: s, exited: make(chan struct{}), secret: rand.Text()}
	start, err := wire.Marshal(executor.Start{Secret: p.secret, Epoch: s.epoch, Launch: s.Launch})
	s.Must(err)
	self, err := os.Executable()
	s.Must(err)
	folder := s.Mkdir("plugin")
	s.Must(os.RemoveAll(filepath.Join(folder, executor.SpoolFile)))
	log, err := os.Create(filepath.Join(s.Folder, "plugin.log"))
	s.Must(err)
	defer log.Close()

	argv := slices.Concat(s.Wrapper, []string{self, pluginArg})
	p.cmd = exec.Command(argv[0], argv[1:]...)
	p.cmd.Dir, p.cmd.Env = folder, append(pluginrpc.Env(), "PATH=/usr/bin:/bin")
	p.cmd.Stdin, p.cmd.Stderr, p.cmd.SysProcAttr = bytes.NewReader(start), log, &syscall.SysProcAttr{Setsid: true}
	output, err := p.cmd.StdoutPipe()
	s.Must(err)
	s.Must(p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.exited) }() // the log says how it ended
	spare := context.AfterFunc(s.ctx, p.killGroup)
	go func() { <-p.exited; spare() }()

	line, _ := bufio.NewReader(output).ReadString('\n') // the check says what is missing
	if err := pluginrpc.CheckHandshake(line); err != nil {
		s.Fatalf("%v\n%s", err, s.Read("plugin.log"))
	}
	p.address = filepath.Join(folder, strings.Split(line, "|")[3])
	p.attach(0)
	return p
}

// attach plays a new Node, which has committed the reports up to a number.
func (p *plugin) attach(after int64) {
	if p.link != nil {
		p.link.Close()
	}
	link, err := executor.Attach(p.session.ctx, func(ctx context.Context) (net.Conn, error) { return socket.Dial(ctx, p.address) }, p.secret, after)
	p.session.Must(err)
	p.link, p.received = link, after
}

// receive holds every report to its epoch and its place in the numbering.
func (p *plugin) receive() (op.Report, error) {
	report, err := p.link.Receive()
	if err != nil {
		return report, err
	}
	var want int64
	if report.Began == nil && report.Delta == nil {
		p.received++
		want = p.received
	}
	if report.Number != want || report.Epoch != p.session.epoch {
		p.session.Fatalf("got %s, want number %d of epoch %d", show(report), want, p.session.epoch)
	}
	return report, nil
}

func (p *plugin) stop() {
	p.link.Stop()
	select {
	case <-p.exited:
	case <-time.After(stopLimit):
		p.session.Errorf("the plugin did not exit within %v of a stop", stopLimit)
	}
	p.kill()
}

func (p *plugin) kill() {
	p.killGroup()
	<-p.exited
	p.link.Close()
}

func (p *plugin) killGroup() {
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // fails when the group is empty
}

func show[T any](value T) []byte {
	text, _ := wire.Marshal(value) // it has crossed the wire already
	return text
}
