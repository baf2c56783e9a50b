// Package agentio runs an agent CLI that speaks one JSON object per line on its standard streams.
//
// It knows no vendor. Every error that it returns is an *op.Failure, fit to end a turn with.
package agentio

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/excerpt"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// StopLimit is how long an agent has to end a turn and its commands before it is killed.
const StopLimit = 4 * time.Second

const (
	// exitGrace is how long an agent has to exit once its input is closed.
	exitGrace = 3 * time.Second
	// drainGrace is how long an agent's output is awaited after its exit, since its children may hold the pipes open.
	drainGrace = 250 * time.Millisecond
	// sendLimit is how long an agent may leave a frame unread.
	sendLimit = 30 * time.Second
)

// Child is a running agent CLI. It is safe for concurrent use.
type Child struct {
	title         string
	cmd           *exec.Cmd
	input, output *os.File
	stderr        *excerpt.Writer

	frames  chan gjson.Result
	failure *op.Failure // set before frames is closed
	exited  chan struct{}
	closing chan struct{}
	once    sync.Once
}

// Start runs the command, whose standard streams must be unset. The title names the agent in failures.
func Start(title string, cmd *exec.Cmd) (*Child, error) {
	c := &Child{title: title, cmd: cmd, stderr: newTail(), frames: make(chan gjson.Result), exited: make(chan struct{}), closing: make(chan struct{})}
	if err := c.start(); err != nil {
		c.input.Close()
		c.output.Close()
		return nil, &op.Failure{Reason: op.LaunchFailed, Message: fmt.Sprintf("%s could not be started: %v", title, err), Hint: "run `maia doctor`"}
	}
	go c.reap()
	go c.read()
	return c, nil
}

// start makes the pipes itself, since those of exec take no deadline and lose unread output at the exit.
func (c *Child) start() (err error) {
	var stdin, stdout *os.File
	if stdin, c.input, err = os.Pipe(); err != nil {
		return err
	}
	defer stdin.Close()
	if c.output, stdout, err = os.Pipe(); err != nil {
		return err
	}
	defer stdout.Close()
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = stdin, stdout, c.stderr, drainGrace
	if c.cmd.Env == nil {
		c.cmd.Env = []string{} // nil would inherit the caller's
	}
	return c.cmd.Start()
}

// Frames delivers the agent's frames, each a valid JSON object with no duplicate key. The agent waits while nobody
// receives. The channel is closed once the agent has exited, which a malformed frame brings about.
func (c *Child) Frames() <-chan gjson.Result { return c.frames }

// Failure says why Frames was closed: op.ProtocolError or op.ExecutorLost. Call it only after that.
func (c *Child) Failure() *op.Failure { return c.failure }

// Done is closed when the agent has exited.
func (c *Child) Done() <-chan struct{} { return c.exited }

// Send writes one frame. An agent that does not take it is ended, so the failure arrives by way of Frames.
func (c *Child) Send[T any](frame T) {
	line, err := wire.Marshal(frame)
	if err == nil {
		_ = c.input.SetWriteDeadline(time.Now().Add(sendLimit)) // if the pipe is closed, the write says so
		_, err = c.input.Write(append(line, '\n'))
	}
	if err != nil {
		c.end()
	}
}

// Close closes the agent's input, kills it if it lingers, and returns when it has exited. Unread frames are dropped.
func (c *Child) Close() error {
	c.once.Do(func() { close(c.closing) })
	c.end()
	return nil
}

// Kill ends the agent with no grace, and returns when it has exited.
func (c *Child) Kill() {
	_ = c.cmd.Process.Kill() // it may have exited already
	<-c.exited
}

func (c *Child) end() {
	c.input.Close()
	select {
	case <-c.exited:
	case <-time.After(exitGrace):
		c.Kill()
	}
}

func (c *Child) reap() {
	_ = c.cmd.Wait() // ProcessState has the outcome
	c.input.Close()
	close(c.exited)
	c.limitDraining()
}

func (c *Child) limitDraining() {
	select {
	case <-c.exited:
		_ = c.output.SetReadDeadline(time.Now().Add(drainGrace)) // it fails only once reading has ended
	default:
	}
}

// drainer renews the deadline for each read, so that a slow receiver loses none of the agent's last frames.
type drainer struct{ *Child }

func (d drainer) Read(p []byte) (int, error) {
	d.limitDraining()
	return d.output.Read(p)
}

func (c *Child) read() {
	defer close(c.frames)
	defer c.output.Close()
	err := readFrames(drainer{c}, op.MaxVendorFrameBytes, func(frame gjson.Result) {
		select {
		case c.frames <- frame:
		case <-c.closing:
		}
	})
	if bad, ok := errors.AsType[malformed](err); ok {
		go io.Copy(io.Discard, c.output) //nolint:errcheck // it only keeps the agent from blocking as it exits
		c.end()
		c.failure = Violation(c.title, string(bad))
		return
	}
	c.end()
	c.failure = &op.Failure{
		Reason:  op.ExecutorLost,
		Message: fmt.Sprintf("%s ended unexpectedly (%s)%s", c.title, c.cmd.ProcessState, quote(c.stderr)),
		Hint:    "check the work so far with `maia session diff`, then send the prompt again",
	}
}

// Violation is the failure of an agent that sent what its protocol does not allow.
func Violation(title, what string) *op.Failure {
	return &op.Failure{
		Reason:  op.ProtocolError,
		Message: title + " sent " + what,
		Hint:    "this version of " + title + " may not be supported; `maia status` shows which is approved",
	}
}
