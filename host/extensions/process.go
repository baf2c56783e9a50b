package extensions

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/bundle"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/sandbox"
)

const (
	// startLimit allows for compiling the largest module.
	startLimit = 2 * time.Minute
	// grace is how long after its deadline a call may still say that it timed out. Then its process is killed.
	grace = time.Second
)

// process is one run of an extension's program. It ends with the Node.
type process struct {
	client *plugin.GRPCClient
	// alive ends when the process has, or is to. Its cause is the reason.
	alive context.Context
	kill  context.CancelCauseFunc
	gone  chan struct{}
}

// launch is what a process is started with.
type launch struct {
	extension.Instance
	folder layout.Extension
	start  abi.Start
	log    func(op.Level, string)
}

// spawn runs the verified copy, and returns once it answers.
func (m *Manager) spawn(ctx context.Context, l launch) (*process, error) {
	p := &process{gone: make(chan struct{})}
	p.alive, p.kill = context.WithCancelCause(ctx)
	cmd, plan, err := m.command(p.alive, &l)
	if err != nil {
		p.kill(err)
		return nil, err
	}
	output := &printer{log: l.log, perSecond: plan.printedBytes, overflow: p.kill}
	handshake := &firstLine{line: make(chan string, 1), rest: output}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = handshake, output, time.Second
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	for _, inherited := range cmd.ExtraFiles {
		inherited.Close()
	}
	if err != nil {
		p.kill(err)
		return nil, err
	}
	go func() {
		defer close(p.gone)
		p.kill(output.explain(cmd.Wait(), plan.mebibytes))
	}()
	defer time.AfterFunc(startLimit, func() { p.kill(op.Errorf(op.Timeout, "it did not start within %s", startLimit)) }).Stop()
	_, _ = lifeline.Write(append(store.Encode(l.start), '\n')) // one that has ended says why below
	select {
	case line := <-handshake.line:
		if err = pluginrpc.CheckHandshake(line); err == nil {
			p.client, err = pluginrpc.Connect(p.alive, func(ctx context.Context) (net.Conn, error) { return pluginrpc.DialFolder(ctx, l.folder.Run()) }, output)
		}
		if err == nil {
			context.AfterFunc(p.alive, func() { p.client.Conn.Close() })
			return p, nil
		}
	case <-p.alive.Done():
	}
	return nil, p.end(err)
}

// command prepares the program in a cell with no network, where the machine has cells.
func (m *Manager) command(ctx context.Context, l *launch) (cmd *exec.Cmd, plan program, err error) {
	if err := m.runtimeOf(l.Instance).check(l.Instance); err != nil {
		return nil, plan, err
	}
	root, err := m.machine.StoredCopy(l.Instance)
	if err != nil {
		return nil, plan, err
	}
	plan, err = m.runtimeOf(l.Instance).program(l.Instance, filepath.Join(root, bundle.ArtifactFile))
	run, data := l.folder.Run(), l.folder.Data()
	if err := cmp.Or(err, durable.RemoveAll(run), os.MkdirAll(run, 0o700), os.MkdirAll(data, 0o700)); err != nil {
		return nil, plan, err
	}
	l.start.Socket, l.start.Data = m.machine.Home.Socket(), data
	spec := sandbox.Spec{Dir: run, Env: append(pluginrpc.Env(), "PATH=/usr/bin:/bin", "HOME="+data, "TMPDIR="+run, "GOMAXPROCS=2"), Mounts: append(plan.mounts,
		sandbox.Mount{Path: root}, sandbox.Mount{Path: filepath.Dir(l.start.Socket)}, sandbox.Mount{Path: run, Writable: true}, sandbox.Mount{Path: data, Writable: true},
	)}
	// Only Linux applies this limit to mapped memory. A core file would hold its secrets.
	argv := append([]string{"/bin/sh", "-c", `ulimit -c 0; ulimit -d "$0"; exec "$@"`, strconv.Itoa((plan.mebibytes + detectorMebibytes) << 10)}, plan.argv...)
	if m.machine.Tier() != op.Cell {
		cmd = sandbox.Group(ctx, argv...)
		cmd.Dir, cmd.Env = spec.Dir, spec.Env
	} else if cmd, err = sandbox.Command(ctx, spec, argv...); err != nil {
		return nil, plan, err
	}
	if l.start.Listener != 0 {
		listener, err := inheritableListener(l.folder.Door())
		cmd.ExtraFiles = []*os.File{listener}
		return cmd, plan, err
	}
	return cmd, plan, nil
}

// end kills the process, and returns why it ended: the cause, unless it had another first.
func (p *process) end(cause error) error {
	p.kill(cause)
	<-p.gone
	return context.Cause(p.alive)
}

// call returns a reply that is whole and within its limits, or a typed error.
func (p *process) call(request abi.Request, limit time.Duration) (abi.Reply, error) {
	request.Deadline = time.Now().Add(limit)
	defer time.AfterFunc(limit+grace, func() {
		p.kill(op.Errorf(op.Timeout, "it was ended, since a call went past its limit of %s", limit))
	}).Stop()
	// A caller that leaves does not end the call, or an endless one would escape its limit.
	reply, err := pluginrpc.Invoke(p.alive, p.client.Conn, request)
	switch code := status.Code(err); {
	case err == nil:
		return abi.DecodeReply(request, reply)
	case op.Is(err, op.TooLarge):
		return abi.Reply{}, err
	case code != codes.Unavailable && code != codes.Canceled && p.alive.Err() == nil:
		return abi.Reply{}, op.Errorf(op.Malformed, "its answer is not a reply: %.300v", err)
	}
	select { // its exit says more than the broken connection does
	case <-p.alive.Done():
	case <-time.After(grace):
	}
	return abi.Reply{}, p.end(op.Errorf(op.Failed, "it closed its connection"))
}
