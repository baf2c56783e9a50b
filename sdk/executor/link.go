package executor

import (
	"context"
	"net"
	"sync"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
)

// Link is the Node's end of the protocol. Receive is for one goroutine; the rest is safe for any.
type Link struct {
	client *plugin.GRPCClient
	stream grpc.ClientStream
	detach context.CancelFunc
	sendMu sync.Mutex
}

// Attach connects to a running plugin, and asks for the reports after the given number.
// A first launch and a new Node's adoption take this same path.
func Attach(ctx context.Context, dial func(context.Context) (net.Conn, error), secret string, after int64) (*Link, error) {
	ctx, detach := context.WithCancel(ctx)
	client, err := pluginrpc.Connect(ctx, dial, nil)
	if err != nil {
		detach()
		return nil, err
	}
	link := &Link{client: client, detach: detach}
	link.stream, err = link.client.Conn.NewStream(ctx, attachStream(), "/"+serviceName+"/Attach", pluginrpc.JSON())
	if err != nil {
		link.Close()
		return nil, err
	}
	link.send(command{Hello: &hello{Secret: secret, After: after}})
	return link, nil
}

// Begin starts a turn, unless the plugin has had it before.
func (l *Link) Begin(turn Turn) { l.send(command{Turn: &turn}) }

// Interrupt interrupts this turn, and no other.
func (l *Link) Interrupt(turn string) { l.send(command{Interrupt: turn}) }

// Steer adds text to this turn, unless the plugin has had it before.
func (l *Link) Steer(turn string, steer Steer) { l.send(command{Steer: &steering{turn, steer}}) }

// Answer replies to the request that the report with this number made.
func (l *Link) Answer(turn string, request int64, answer op.Answer) {
	l.send(command{Answer: &answering{turn, request, answer}})
}

// Acknowledge tells the plugin that its reports up to this number are committed.
func (l *Link) Acknowledge(number int64) { l.send(command{Ack: number}) }

// Stop asks the plugin to end its agent and exit.
func (l *Link) Stop() { l.send(command{Stop: true}) }

// Ping makes one round trip.
func (l *Link) Ping() error { return l.client.Ping() }

// Receive returns the next report.
func (l *Link) Receive() (report op.Report, err error) {
	err = l.stream.RecvMsg(&report)
	return report, err
}

// Close drops the connection, and leaves the plugin running.
func (l *Link) Close() {
	l.detach()
	_ = l.client.Conn.Close() // fails only when it is closed already
}

func (l *Link) send(c command) {
	l.sendMu.Lock()
	defer l.sendMu.Unlock()
	_ = l.stream.SendMsg(&c) // a broken stream shows in Receive
}
