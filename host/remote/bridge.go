package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sync/singleflight"

	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// greetingTime is how long a login may take.
	greetingTime = 20 * time.Second
	// patience is how long a command waits for a connection that it has lost.
	patience = 2 * time.Minute
)

// Bridge is the way to a Host's Node. It runs ssh at the first call, and again after a loss. It is safe for concurrent use.
type Bridge struct {
	Host
	Client *client.Client

	role    Role
	opening singleflight.Group
	session atomic.Pointer[yamux.Session]
}

// Bridge returns one whose calls have this role.
func (h Host) Bridge(role Role) *Bridge {
	b := &Bridge{Host: h, role: role}
	b.Client = client.Over(b.dial)
	return b
}

// stream makes Close end a read too, without a word from a Host that may be gone.
type stream struct{ net.Conn }

func (s stream) Close() error { return errors.Join(s.SetReadDeadline(time.Now()), s.Conn.Close()) }

// dial costs no round trip on an open bridge: a new stream's data follows its opening at once.
func (b *Bridge) dial(ctx context.Context) (net.Conn, error) {
	if err := b.connect(ctx); err != nil {
		return nil, err
	}
	conn, err := b.session.Load().Open()
	if err != nil {
		return nil, err
	}
	return stream{conn}, nil
}

// connect shares one attempt among all who wait.
func (b *Bridge) connect(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case opened := <-b.opening.DoChan("", func() (any, error) { return nil, b.open() }):
		return opened.Err
	}
}

func (b *Bridge) open() error {
	former := b.session.Load()
	if former != nil && !former.IsClosed() {
		return nil
	}
	session, err := b.launch()
	if err == nil {
		b.session.Store(session)
	} else if former != nil && op.AsError(err).Subject == unreached { // a Host that has answered is worth waiting for
		return op.Errorf(op.NoNode, "%v", err).Next("its work goes on; once it is back, `maia receipt list` shows which commands it got")
	}
	return err
}

func (b *Bridge) launch() (*yamux.Session, error) {
	ctx, end := context.WithCancel(context.Background())
	late := time.AfterFunc(greetingTime, end)
	defer late.Stop()
	complaints := newTail()
	ssh := b.command(ctx, false, b.maia("node", "bridge", "--role", string(b.role)))
	ssh.Stderr, ssh.SysProcAttr = complaints, &syscall.SysProcAttr{Setsid: true} // Ctrl-C needs the bridge, to interrupt a turn
	in, noInput := ssh.StdinPipe()
	out, noOutput := ssh.StdoutPipe()
	if err := cmp.Or(noInput, noOutput, ssh.Start()); err != nil {
		return nil, b.explain(err, complaints)
	}
	defer context.AfterFunc(ctx, func() { out.Close() })() // the shared connection has its other end
	answers := bufio.NewReader(out)
	protocol, greeted := readGreeting(answers)
	if !greeted {
		return nil, b.explain(ssh.Wait(), complaints)
	}
	leave := func() {
		end()
		_ = ssh.Wait() // calls report the loss
	}
	if protocol != op.Protocol {
		leave()
		return nil, b.mismatch(protocol)
	}
	session, err := yamux.Client(pipes{answers, in}, multiplexing())
	if err != nil {
		leave()
		return nil, err
	}
	go func() {
		<-session.CloseChan()
		leave()
	}()
	return session, nil
}

func readGreeting(answers *bufio.Reader) (protocol int, greeted bool) {
	for {
		line, err := answers.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return 0, false
		}
		if _, err := fmt.Sscanf(string(line), greeting+"%d\n", &protocol); err == nil {
			return protocol, true
		}
	}
}

func (h Host) mismatch(protocol int) error {
	mismatch := op.Errorf(op.VersionMismatch, "this maia speaks protocol %d, and the one on %s speaks %d", op.Protocol, h.Name, protocol)
	if protocol < op.Protocol {
		return mismatch.Next("upgrade %s with `maia node install %[1]s`", h.Name)
	}
	return mismatch.Next("upgrade maia on this machine")
}

// once does something when the bridge is open. It waits out the loss of a connection, but not a failure to make the first.
func (b *Bridge) once(ctx context.Context, do func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := b.connect(ctx)
		lost := op.Is(err, op.NoNode)
		if err == nil {
			err = do()
			lost = err != nil && op.AsError(err).Subject == unreached
		}
		if !lost || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// Ensure starts the Node unless one runs. A login shell does that, so that the Node has the user's PATH.
func (b *Bridge) Ensure(ctx context.Context) error {
	return b.once(ctx, func() error {
		_, err := b.output(ctx, nil, b.maia("node", "start", "--json"))
		return err
	})
}

// Recover makes a call that met no Node worth another try. It starts one only in place of one that left its executors running.
func (b *Bridge) Recover(ctx context.Context, lost error) error {
	switch op.AsError(lost).Subject {
	case stopped:
		return lost
	case killed:
		return b.Ensure(ctx)
	}
	return b.once(ctx, func() error { return nil })
}
