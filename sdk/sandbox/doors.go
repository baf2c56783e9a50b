package sandbox

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

const (
	loopback = "127.0.0.1"
	// firstPort is below the ephemeral range, and no well-known server's.
	firstPort = 28471
	// lowestPort is the first that takes no capability to listen on.
	lowestPort = 1024
)

// door is one exit: a port on the command's loopback, and what answers there.
type door struct {
	port *int
	// Either the handler answers, or connections go on to the service.
	handler http.Handler
	service string
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func (b *Box) doors(exits Exits) (doors []door, err error) {
	taken := func(port int) bool { return slices.ContainsFunc(doors, func(d door) bool { return *d.port == port }) }
	for _, service := range exits.Services {
		_, number, _ := net.SplitHostPort(service) // a malformed one has no port
		port, err := strconv.ParseUint(number, 10, 16)
		if err != nil || port < lowestPort || taken(int(port)) {
			return nil, op.Errorf(op.Invalid, "the service %q is not host:port with a port of its own, from %d up", service, lowestPort).
				Next("correct `services` in .maia/config.jsonc")
		}
		doors = append(doors, door{port: new(int(port)), service: service})
	}
	add := func(port *int, handler http.Handler) {
		for *port = firstPort; taken(*port); {
			*port++
		}
		doors = append(doors, door{port: port, handler: handler})
	}
	if exits.Gateway != nil {
		handler, err := gatewayProxy(*exits.Gateway, exits.Upstream)
		if err != nil {
			return nil, err
		}
		add(&b.gatewayPort, handler)
	}
	if exits.Tools != nil {
		add(&b.toolsPort, exits.Tools)
	}
	if b.ownSecret != "" {
		add(&b.ownPort, ownProxy(b.ownSecret, exits.Upstream))
	}
	if len(doors) > 0 || len(exits.Hosts) > 0 {
		add(&b.proxyPort, Proxy(exits.Hosts, exits.Upstream...))
	}
	return doors, nil
}

// serveUntil closes the listener and its connections when the context ends.
func (d door) serveUntil(ctx context.Context, listener net.Listener) {
	if d.handler != nil {
		server := &http.Server{
			Handler: d.handler, ReadHeaderTimeout: time.Minute, ErrorLog: silent(),
			BaseContext: func(net.Listener) context.Context { return ctx },
		}
		context.AfterFunc(ctx, func() { server.Close() })
		_ = server.Serve(listener) // it ends by being closed
		return
	}
	Forward(ctx, listener, func(ctx context.Context) (net.Conn, error) {
		return (&net.Dialer{Timeout: dialLimit}).DialContext(ctx, "tcp", d.service)
	})
}

// Forward joins each of a listener's connections to a new one, until the context ends.
func Forward(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error)) {
	acceptUntil(ctx, listener, func(accepted net.Conn) {
		if dialled, err := dial(ctx); err == nil {
			splice(ctx, accepted, accepted, dialled)
		}
	})
}

// silent keeps commands from filling the opener's log.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }

func acceptUntil(ctx context.Context, listener net.Listener, serve func(net.Conn)) {
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if errno, _ := errors.AsType[syscall.Errno](err); errno.Temporary() { // as when descriptors have run out
			time.Sleep(10 * time.Millisecond)
			continue
		} else if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			serve(conn)
		}()
	}
}

// Splice joins two connections until both have ended, or the context has.
func Splice(ctx context.Context, a, b net.Conn) { splice(ctx, a, a, b) }

// splice copies both ways until both have ended, or the context has. fromInside reads inside, perhaps through a buffer.
func splice(ctx context.Context, inside net.Conn, fromInside io.Reader, outside net.Conn) {
	cut := func() { inside.Close(); outside.Close() }
	defer cut()
	defer context.AfterFunc(ctx, cut)()
	pour := func(to net.Conn, from io.Reader) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			cut()
		}
	}
	sent := make(chan struct{})
	go func() { pour(outside, fromInside); close(sent) }()
	pour(inside, outside)
	<-sent
}
