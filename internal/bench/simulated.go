package main

import (
	"context"
	"crypto/ed25519"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// chorus has all simulated workers stream at once, apart from the starts and the ends of their turns.
type chorus struct {
	each        int
	every       time.Duration
	ready, sent sync.WaitGroup
	begin, end  chan struct{}
}

var currentChorus atomic.Pointer[chorus]

func newChorus(workers, perSecond int, window time.Duration) *chorus {
	b := &chorus{every: time.Second / time.Duration(perSecond), begin: make(chan struct{}), end: make(chan struct{})}
	b.each = int(window / b.every)
	b.ready.Add(workers)
	b.sent.Add(workers)
	currentChorus.Store(b)
	return b
}

// stream stamps each delta with the time at which it was due, so that a sender which falls behind hides no delay.
func (b *chorus) stream(send func(text string)) {
	b.ready.Done()
	<-b.begin
	due := time.Now().Add(rand.N(b.every))
	for range b.each {
		time.Sleep(time.Until(due))
		send(strconv.FormatInt(due.UnixNano(), 10))
		due = due.Add(b.every)
	}
	b.sent.Done()
	<-b.end
}

// simulate is a worker to the Node, on a connection of its own, with no files, cell or process behind it.
func simulate(ctx context.Context, enrolment string) {
	e := must(tunnel.DecodeEnrolment(enrolment))
	_, key, _ := ed25519.GenerateKey(nil)
	link := must(tunnel.Dial(ctx, e, must(tunnel.Identity(key))))
	must(tunnel.Hello.Do(ctx, link, tunnel.NewGreeting(e), nil))

	plugins := make(streams)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error { return obey(stream, e.Epoch) }))
	go server.Serve(plugins) //nolint:errcheck // it ends with the benchmark
	h := tunnel.Handlers{tunnel.Plugin: func(_ context.Context, stream net.Conn) { plugins <- stream }}
	always(h, tunnel.Replicate, op.None{})
	always(h, tunnel.Start, op.None{})
	always(h, tunnel.SendConversation, op.None{})
	always(h, tunnel.End, tunnel.Ended{Verified: true, Complete: true})
	always(h, tunnel.Leave, op.None{})
	tunnel.SendFiles.Answer(h, func(_ context.Context, shared string, _ io.Writer) (string, error) { return shared, nil })
	go link.Serve(ctx, h)
	for err := error(nil); err == nil; _, err = tunnel.Renew.Do(ctx, link, op.None{}, nil) {
		time.Sleep(15 * time.Second)
	}
}

func always[In, Out any](h tunnel.Handlers, call tunnel.Call[In, Out], out Out) {
	call.Answer(h, func(context.Context, In, io.Writer) (Out, error) { return out, nil })
}

// obey plays an executor. A turn joins the current chorus, if there is one.
func obey(stream grpc.ServerStream, epoch int64) error {
	if method, _ := grpc.MethodFromServerStream(stream); !strings.HasSuffix(method, "/Attach") {
		return status.Error(codes.Unimplemented, method)
	}
	var number int64
	for {
		var command struct {
			Turn *executor.Turn `json:"turn"`
			Stop bool           `json:"stop"`
		}
		if err := stream.RecvMsg(&command); err != nil || command.Stop {
			return err
		} else if command.Turn == nil {
			continue
		}
		send := func(report op.Report) {
			if report.Epoch, report.Turn = epoch, command.Turn.ID; report.Delta == nil {
				number++
				report.Number = number
			}
			check(stream.SendMsg(&report))
		}
		send(op.Report{Sent: true})
		if chorus := currentChorus.Load(); chorus != nil {
			chorus.stream(func(text string) { send(op.Report{Delta: &op.Delta{Item: "reply", Kind: op.MessageItem, Text: text}}) })
		}
		send(op.Report{Ended: &op.TurnEnd{State: op.TurnCompleted}})
	}
}

// streams is a listener for the connections that are sent to it.
type streams chan net.Conn

func (s streams) Accept() (net.Conn, error) { return <-s, nil }
func (streams) Close() error                { return nil }
func (streams) Addr() net.Addr              { return &net.UnixAddr{} }
