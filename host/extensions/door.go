package extensions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/socket"
)

// maxConnections bounds what strangers can make one listener hold.
const maxConnections = 128

// door is a connector's listener. It outlasts changes of the instance, so that they refuse no sender.
type door struct {
	address string
	mode    op.Listening
	close   func()
	// problem is set while the address cannot be bound.
	problem atomic.Pointer[op.Error]
}

// openDoors runs under the manager's lock.
func (m *Manager) openDoors() {
	wanted := func(r *runner) bool { return r != nil && r.URL() != "" && !r.Disabled }
	for id, d := range m.doors {
		if r := m.runners[id]; !wanted(r) || d.address != r.Listen || d.mode != r.Manifest.Connector.Listen {
			d.close()
			delete(m.doors, id)
		}
	}
	for id, r := range m.runners {
		if wanted(r) && m.doors[id] == nil {
			m.doors[id] = m.openDoor(id, r.Listen, r.Manifest.Connector.Listen)
		}
	}
}

func (m *Manager) openDoor(id, address string, mode op.Listening) *door {
	open, shut := context.WithCancel(m.alive)
	listener, err := listen(address)
	d := &door{address: address, mode: mode, close: shut}
	if err != nil {
		d.problem.Store(op.AsError(err))
	} else {
		d.close = func() { shut(); listener.Close() } // at once, since the next door may want the address
	}
	m.work.Go(func() {
		listener, err := listener, err
		for failures := 1; err != nil; failures++ {
			select {
			case <-time.After(min(backoff(failures), 10*time.Second)):
				listener, err = listen(address)
			case <-open.Done():
				return
			}
		}
		d.problem.Store(nil)
		if mode == op.ListenOnSocket {
			sandbox.Forward(open, listener, func(ctx context.Context) (net.Conn, error) { return m.dialDoor(ctx, id) })
		} else {
			m.serve(open, id, listener)
		}
	})
	return d
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, op.Errorf(op.Unavailable, "it cannot listen: %v", err).Next("free that address, or admit it with another --listen")
	}
	return netutil.LimitListener(listener, maxConnections), nil
}

// freeAddress finds a port on loopback. It is below the ephemeral range, so that it is likely to be free after a restart.
func (m *Manager) freeAddress() (address string) {
	for range 100 {
		address = fmt.Sprintf("127.0.0.1:%d", 20000+mathrand.IntN(8000))
		if slices.ContainsFunc(m.all(), func(r *runner) bool { return r.Listen == address }) {
			continue
		}
		if listener, err := listen(address); err == nil {
			listener.Close()
			break
		}
	}
	return address
}

// inheritableListener is what a process is handed. It is never the TCP socket, which could be disconnected and then
// connected to anything in the host's network.
func inheritableListener(path string) (*os.File, error) {
	_ = os.Remove(path) // the last process's
	listener, err := socket.Listen(path)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.(*net.UnixListener).File()
}

func (m *Manager) dialDoor(ctx context.Context, id string) (net.Conn, error) {
	return outlasting(m, id, func(r *runner) (net.Conn, error) {
		if _, err := r.ready(ctx); err != nil {
			return nil, err
		}
		return socket.Dial(ctx, r.folder().Door())
	})
}

func (m *Manager) serve(open context.Context, id string, listener net.Listener) {
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 3 * time.Minute, IdleTimeout: 10 * time.Second,
		MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			response := m.receive(id, w, request)
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			for name, value := range response.Headers {
				w.Header().Set(name, value)
			}
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Del("Content-Length")
			w.WriteHeader(cmp.Or(response.Status, http.StatusAccepted))
			_, _ = w.Write(response.Body) // a sender that has left sends it again
		}),
	}
	defer context.AfterFunc(open, func() { server.Close() })()
	_ = server.Serve(listener) // it ends by being closed
}

// receive returns the connector's response only once its events are committed.
func (m *Manager) receive(id string, w http.ResponseWriter, request *http.Request) op.HTTPResponse {
	r, err := m.current(id)
	if err != nil {
		return refusal(err)
	}
	in := op.HTTPRequest{Method: request.Method, URL: request.URL.RequestURI(), Headers: flatten(request.Header)}
	if request.ContentLength <= r.MaxRequestBytes() {
		in.Body, err = io.ReadAll(http.MaxBytesReader(w, request.Body, r.MaxRequestBytes()))
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over || request.ContentLength > r.MaxRequestBytes() {
		return op.HTTPResponse{Status: http.StatusRequestEntityTooLarge, Body: fmt.Appendf(nil, "the body is over the limit of %d bytes\n", r.MaxRequestBytes())}
	} else if err != nil {
		return op.HTTPResponse{Status: http.StatusBadRequest}
	}
	response, err := outlasting(m, id, func(r *runner) (op.HTTPResponse, error) {
		reply, err := r.call(request.Context(), abi.Request{Receive: &in})
		if err != nil {
			_ = r.note(receiving, err)
			code := op.Unavailable
			if op.Is(err, op.Full) {
				code = op.Full
			}
			return op.HTTPResponse{}, op.Errorf(code, "")
		}
		received := reply.Receive
		if received.Poll {
			defer r.nudge()
		}
		if received.Response.Status >= http.StatusBadRequest && len(received.Events) == 0 { // a stranger's request mends nothing
			return received.Response, nil
		}
		return received.Response, r.note(receiving, r.feed(request.Context(), received.Events, new(op.Fed), func() bool { return false }))
	})
	if err != nil {
		return refusal(err)
	}
	return response
}

// refusal tells a stranger only whether to try again. The cause is in the extension's log.
func refusal(err error) op.HTTPResponse {
	status := map[op.Code]int{
		op.Full: http.StatusTooManyRequests, op.Invalid: http.StatusUnprocessableEntity, op.TooLarge: http.StatusRequestEntityTooLarge,
	}[op.AsError(err).Code]
	status = cmp.Or(status, http.StatusServiceUnavailable)
	return op.HTTPResponse{Status: status, Body: []byte(http.StatusText(status) + "\n")}
}

func flatten(header http.Header) op.Headers {
	flat := op.Headers{}
	for name, values := range header {
		flat[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return flat
}
