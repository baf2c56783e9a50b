package executor

import (
	"context"
	"crypto/subtle"
	"encoding/json/v2"
	"errors"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/maiaos/maia/sdk/pluginrpc"
)

// lease is how long a plugin waits for a Node before it finishes its turn and exits.
const lease = 30 * time.Minute

// Serve runs an executor as a plugin process, and exits when its activation ends.
func Serve(e Executor) {
	// The Node's end of standard output may be gone. Notify, unlike Ignore, is not inherited by the agent.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	var start Start
	if err := json.UnmarshalRead(os.Stdin, &start); err != nil {
		log.Fatalf("this is a Maia plugin, which only a Node can start: %v", err)
	}
	spool, err := os.OpenFile(SpoolFile, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	server := newServer(e, start, spool)
	go pluginrpc.Serve(service(server.attach))
	server.agent.run()
	server.outbox.linger()
	os.Exit(0)
}

// server takes commands from whichever Node attached last.
type server struct {
	secret string
	agent  *agent
	outbox *outbox

	mu       sync.Mutex
	attached int
	lease    *time.Timer
}

func newServer(e Executor, start Start, spool *os.File) *server {
	out := &outbox{epoch: start.Epoch, spool: spool, heard: make(chan struct{}, 1)}
	s := &server{secret: start.Secret, outbox: out, agent: newAgent(e, start.Launch, out)}
	s.lease = time.AfterFunc(lease, s.agent.finishAndExit)
	return s
}

func (s *server) attach(stream grpc.ServerStream) error {
	var first command
	if err := stream.RecvMsg(&first); err != nil {
		return err
	}
	if first.Hello == nil || subtle.ConstantTimeCompare([]byte(first.Hello.Secret), []byte(s.secret)) != 1 {
		return status.Error(codes.PermissionDenied, "this executor belongs to another Node")
	}
	s.count(+1)
	defer s.count(-1)

	// The backlog is sent from its own goroutine, since the Node acknowledges while it reads.
	ctx, detach := context.WithCancelCause(stream.Context())
	var sending sync.WaitGroup
	sending.Go(func() { detach(s.outbox.serve(ctx, first.Hello.After, stream)) })
	go func() { detach(s.obey(stream)) }()
	sending.Wait()
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *server) obey(stream grpc.ServerStream) error {
	for {
		var c command
		if err := stream.RecvMsg(&c); err != nil {
			return err
		}
		switch {
		case c.Turn != nil:
			s.agent.begin(*c.Turn)
		case c.Interrupt != "":
			s.agent.with(c.Interrupt, func(t *pendingTurn) { t.interrupt() })
		case c.Steer != nil:
			s.agent.with(c.Steer.Turn, func(t *pendingTurn) { t.steer(c.Steer.Steer) })
		case c.Answer != nil:
			s.agent.with(c.Answer.Turn, func(t *pendingTurn) { t.report.answer(c.Answer.Request, c.Answer.Answer) })
		case c.Ack != 0:
			s.outbox.acknowledge(c.Ack)
		case c.Stop:
			s.agent.stop()
		}
	}
}

func (s *server) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attached += change; s.attached == 0 {
		s.lease.Reset(lease)
	} else {
		s.lease.Stop()
	}
}
