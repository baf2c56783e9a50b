// Package daemon starts a Node in the background, and waits for one to exit.
package daemon

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/process"
	"github.com/maiaos/maia/host/service"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/socket"
	"github.com/maiaos/maia/sdk/wire"
)

// reportVariable tells a Node that its starter waits on descriptor 3.
const reportVariable = "MAIA_REPORT_START"

// Ensure starts a Node unless one runs, and returns when it answers. Callers that race take turns, so one starts it.
func Ensure(ctx context.Context, dir home.Dir, flags ...string) (started bool, err error) {
	return Replace(ctx, dir, func() ([]string, error) { return flags, nil })
}

// Replace is Ensure, after retire has ended the running Node and returned the flags for the next. No other client can
// start one in between, which might be of an older binary.
func Replace(ctx context.Context, dir home.Dir, retire func() (flags []string, err error)) (started bool, err error) {
	h, err := layout.Create(dir)
	if err != nil {
		return false, err
	}
	turn := flock.New(h.StartLock())
	if err := turn.Lock(); err != nil {
		return false, err
	}
	defer turn.Close()
	flags, err := retire()
	if err != nil {
		return false, err
	}
	if Answers(ctx, dir) {
		return false, nil
	}
	if managed := service.Of(dir); flags == nil && managed.Installed() && managed.Start(ctx) == nil && comesUp(ctx, dir) {
		return true, nil
	}
	self, err := os.Executable()
	if err == nil {
		_, err = spawn(ctx, h, self, flags)
	}
	if op.Is(err, op.Conflict) && Answers(ctx, dir) { // one that was started by hand won
		return false, nil
	}
	return err == nil, err
}

// comesUp waits for a Node that a service manager has started, and that so has no way to report.
func comesUp(ctx context.Context, dir home.Dir) bool {
	for deadline := time.Now().Add(10 * time.Second); !Answers(ctx, dir); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Answers reports whether a Node listens on the home's socket.
func Answers(ctx context.Context, dir home.Dir) bool {
	conn, err := socket.Dial(ctx, dir.Socket())
	return err == nil && conn.Close() == nil
}

// WasKilled reports whether the home's last Node ended without stopping its executors. Ask it when none answers.
func WasKilled(dir home.Dir) bool {
	_, err := os.Lstat(dir.Socket()) // a Node that stops removes it
	return err == nil
}

// nodeEnv makes sure that a Node which was started with a narrow PATH still finds git and bubblewrap.
func nodeEnv() []string {
	return append(os.Environ(), "PATH="+strings.TrimPrefix(os.Getenv("PATH")+":/usr/local/bin:/usr/bin:/bin", ":"))
}

// spawn returns the process if there was one, whether or not it became ready.
func spawn(ctx context.Context, h layout.Home, program string, flags []string) (*os.Process, error) {
	log, err := os.OpenFile(h.Stderr(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	report, reportWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer report.Close()

	node := exec.Command(program, append([]string{"node", "start", "--foreground"}, flags...)...)
	node.Dir, node.Env = "/", append(nodeEnv(), "MAIA_HOME="+string(h.Dir), reportVariable+"=1")
	node.Stdout, node.Stderr, node.ExtraFiles = log, log, []*os.File{reportWriter}
	node.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = node.Start()
	reportWriter.Close()
	if err != nil {
		return nil, err
	}
	go func() { _ = node.Wait() }() // a long-lived client must not keep a zombie

	defer context.AfterFunc(ctx, func() { report.Close() })()
	said, _ := io.ReadAll(report) // what is missing shows below
	answer, err := wire.Unmarshal[wire.Envelope[op.None]](said)
	switch {
	case ctx.Err() != nil:
		return node.Process, ctx.Err()
	case err != nil:
		return node.Process, op.Errorf(op.Unavailable, "the Node exited while it was starting").Next("read %s", h.Stderr())
	case answer.Error != nil:
		return node.Process, answer.Error
	}
	return node.Process, nil
}

// Starter is whoever waits for this Node to start.
type Starter struct{ pipe *os.File }

// TakeStarter must run before the Node starts any child, which would otherwise inherit the pipe.
func TakeStarter() *Starter {
	if os.Getenv(reportVariable) == "" {
		return &Starter{}
	}
	_ = os.Unsetenv(reportVariable)
	syscall.CloseOnExec(3)
	return &Starter{os.NewFile(3, "starter")}
}

// Report says that the Node is ready, or why it is not. Only the first call counts.
func (s *Starter) Report(err error) {
	if s.pipe == nil {
		return
	}
	answer := wire.Envelope[op.None]{OK: err == nil}
	if err != nil {
		answer.Error = op.AsError(err)
	}
	said, _ := wire.Marshal(answer) // an op.Error always encodes
	_, _ = s.pipe.Write(said)       // the starter may have left
	s.pipe.Close()
	s.pipe = nil
}

// AwaitExit returns once a process has ended.
func AwaitExit(ctx context.Context, pid int) error {
	node, err := process.Open(pid)
	if errors.Is(err, process.ErrGone) {
		return nil
	} else if err != nil {
		return err
	}
	defer node.Close()
	return node.Wait(ctx)
}
