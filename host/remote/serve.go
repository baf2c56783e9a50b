package remote

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/socket"
	"github.com/maiaos/maia/sdk/wire"
)

// Role is the credential that a bridge adds to each request.
type Role string

// The roles.
const (
	Operator    Role = "operator"
	Coordinator Role = "coordinator"
	Cockpit     Role = "cockpit"
)

// Values implements op.Enum.
func (Role) Values() []string { return []string{"operator", "coordinator", "cockpit"} }

// token returns the role's credential in a home.
func (r Role) token(dir home.Dir) (string, error) {
	token, err := client.OperatorToken(dir)
	switch r {
	case Coordinator:
		token = op.CoordinatorToken(token)
	case Cockpit:
		token = op.CockpitToken(token)
	}
	return token, err
}

// greeting starts a bridge's first line, and the protocol's number ends it. What a shell has printed before is skipped.
const greeting = "maia-bridge "

// The subjects of a bridge's no_node.
const stopped, killed = "stopped", "killed"

func multiplexing() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput, config.EnableKeepAlive = io.Discard, false // ssh has its own
	config.MaxStreamWindowSize, config.ConnectionWriteTimeout = 2<<20, 10*time.Minute
	return config
}

// pipes are two one-way streams as one.
type pipes struct {
	io.Reader
	io.WriteCloser
}

// Serve carries connections to a home's Node, until its input ends. The credential is added here, so it stays here.
func Serve(ctx context.Context, dir home.Dir, role Role, in io.Reader, out io.WriteCloser) error {
	if _, err := fmt.Fprintf(out, "\n%s%d\n", greeting, op.Protocol); err != nil {
		return err
	}
	session, err := yamux.Server(pipes{in, out}, multiplexing())
	if err != nil {
		return err
	}
	for {
		caller, err := session.Accept()
		if err != nil {
			return nil // the other side has left
		}
		go carry(ctx, dir, role, caller)
	}
}

// carry joins one connection to the Node. Answers go back as bytes, so a stream is never held up.
func carry(ctx context.Context, dir home.Dir, role Role, caller net.Conn) {
	defer caller.Close()
	requests := bufio.NewReader(caller)
	request, err := http.ReadRequest(requests)
	if err != nil {
		return
	}
	node, err := socket.Dial(ctx, dir.Socket())
	if err != nil {
		subject := stopped
		if daemon.WasKilled(dir) {
			subject = killed
		}
		refuse(caller, request, op.Errorf(op.NoNode, "no Node is running").About(subject).Next("start one with `maia node start`"))
		return
	}
	defer node.Close()
	token, err := role.token(dir)
	if err != nil {
		refuse(caller, request, op.AsError(err))
		return
	}
	go func() {
		_, _ = io.Copy(caller, node) // the caller sees an answer that was cut short
		caller.Close()
	}()
	// The wrapper keeps net/http from sending the headers ahead of the body.
	forward := struct{ *bufio.Writer }{bufio.NewWriter(node)}
	for ; err == nil; request, err = http.ReadRequest(requests) {
		request.Header.Set("Authorization", "Bearer "+token)
		if request.Write(forward) != nil || forward.Flush() != nil {
			_, _ = io.Copy(io.Discard, requests) // the Node may have refused it early, and that answer is on its way
			return
		}
	}
}

func refuse(caller net.Conn, request *http.Request, why *op.Error) {
	_, _ = io.Copy(io.Discard, request.Body)                    // a caller that is still sending would not read the answer
	body, _ := wire.Marshal(wire.Envelope[op.None]{Error: why}) // an op.Error always encodes
	answer := http.Response{StatusCode: http.StatusServiceUnavailable, ProtoMajor: 1, ProtoMinor: 1, Close: true, ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body))}
	_ = answer.Write(caller) // it may have left
}
