package placement

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// maxGreetings bounds the connections of strangers, and greetingLimit the time that each has.
	maxGreetings  = 256
	greetingLimit = 10 * time.Second
)

func (h *Hub) nodeKey() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(h.key.Digest("worker listener"))
}

// Listen takes workers, if the settings say so, and gives each Session the API.
func (h *Hub) Listen(api http.Handler) (stop func(), _ error) {
	if h.settings.Listen == "" {
		return func() {}, nil
	}
	identity, err := tunnel.Identity(h.nodeKey())
	listener, refused := net.Listen("tcp", h.settings.Listen)
	if err := cmp.Or(refused, err); err != nil {
		return nil, op.Errorf(op.Unavailable, "the Node cannot listen for workers: %v", err).Next("free that address, or change listen in %s", h.local.Home.Config())
	}
	ctx, cancel := context.WithCancel(context.Background())
	var served sync.WaitGroup
	served.Go(func() {
		for greetings := make(chan struct{}, maxGreetings); ctx.Err() == nil; {
			conn, err := listener.Accept()
			if err != nil { // it is closed, or out of descriptors for now
				time.Sleep(10 * time.Millisecond)
				continue
			}
			greetings <- struct{}{}
			served.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				r, link := h.greet(ctx, tls.Server(conn, identity))
				<-greetings
				if r != nil {
					r.serve(ctx, link, api)
				}
			})
		}
	})
	return func() { cancel(); listener.Close(); served.Wait() }, nil
}

// greet answers nothing but a Hello, and returns the activation of a worker that it admits.
func (h *Hub) greet(ctx context.Context, conn *tls.Conn) (admitted *remote, link *tunnel.Link) {
	defer time.AfterFunc(greetingLimit, func() { conn.NetConn().Close() }).Stop()
	if conn.HandshakeContext(ctx) != nil {
		return nil, nil
	}
	link, handlers := tunnel.Accept(conn), tunnel.Handlers{}
	tunnel.Hello.Answer(handlers, func(ctx context.Context, in tunnel.Greeting, _ io.Writer) (tunnel.Lease, error) {
		a := session.Activation{Session: in.Session, Epoch: in.Epoch}
		r := h.find(in.Session)
		if r == nil || r.Activation != a {
			return tunnel.Lease{}, h.refuseUndriven(ctx, a)
		}
		lease, err := r.admit(tunnel.PeerKey(conn.ConnectionState()), in)
		if err == nil {
			admitted = r
		}
		return lease, err
	})
	link.ServeOne(ctx, handlers, func(answer func()) { answer() })
	if admitted == nil {
		link.Close()
	}
	return admitted, link
}

func (h *Hub) refuseUndriven(ctx context.Context, a session.Activation) error {
	if current, err := h.local.Store.Read(ctx, func(tx *store.Tx) (bool, error) { return session.IsCurrent(tx, a), nil }); current || err != nil {
		return op.Errorf(op.Unavailable, "the Node has not come to this activation yet")
	}
	return errNotWanted()
}

func errNotWanted() error {
	return op.Errorf(op.Denied, "the activation has ended, or belongs to another worker").Next("let the Node start a new one")
}
