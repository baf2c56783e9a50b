package placement

import (
	"cmp"
	"context"
	"crypto/hmac"
	"errors"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/parcel"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/op"
)

// serve answers a worker until its link closes. It reaches nothing but its own activation's.
func (r *remote) serve(ctx context.Context, link *tunnel.Link, api http.Handler) {
	defer link.Close()
	defer context.AfterFunc(r.alive, link.Close)()
	h := tunnel.Handlers{tunnel.API: func(ctx context.Context, stream net.Conn) { r.serveAPI(ctx, stream, api) }}
	tunnel.Renew.Answer(h, func(context.Context, op.None, io.Writer) (tunnel.Lease, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.renewLocked()
	})
	sends(h, tunnel.FetchBundle, func(ctx context.Context, has []string, to io.Writer) error {
		return r.local.History(r.work).Bundle(ctx, has, to)
	})
	sends(h, tunnel.FetchPin, r.sendPin)
	sends(h, tunnel.FetchCopies, r.sendCopies)
	sends(h, tunnel.FetchConversation, func(_ context.Context, _ op.None, to io.Writer) error {
		if err := sendFile(r.conversationFile(r.work.Thread), to); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	sends(h, tunnel.FetchImage, func(_ context.Context, blob op.Blob, to io.Writer) error {
		return sendFile(filepath.Join(r.local.Home.Session(r.Session).Attachments(), filepath.Base(machine.BlobName(blob))), to)
	})
	r.join(link)
	link.Serve(ctx, h)
}

func sends[In any](h tunnel.Handlers, c tunnel.Call[In, op.None], send func(context.Context, In, io.Writer) error) {
	c.Answer(h, func(ctx context.Context, in In, to io.Writer) (op.None, error) { return op.None{}, send(ctx, in, to) })
}

func sendFile(path string, to io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

func (r *remote) sendPin(_ context.Context, digest string, to io.Writer) error {
	if h := r.handle.Load(); digest == "" || digest != h.Plugin && digest != h.Agent {
		return op.Errorf(op.Denied, "that program is not this activation's")
	}
	return parcel.Pack(to, r.local.Pins.Root(digest), ".")
}

func (r *remote) sendCopies(ctx context.Context, _ op.None, to io.Writer) error {
	config, err := r.local.Config(ctx, r.work.Project)
	names, unlisted := r.local.History(r.work).Repo.IgnoredFiles(ctx, config.Copy)
	if err := cmp.Or(err, unlisted); err != nil {
		return err
	}
	isRepository := func(name string) bool { return strings.HasSuffix(name, "/") } // which is not copied here either
	return parcel.Pack(to, r.work.Root, slices.DeleteFunc(names, isRepository)...)
}

// serveAPI strips any credential but the Session's own, so that one which was stolen is no use from a worker.
func (r *remote) serveAPI(ctx context.Context, stream net.Conn, api http.Handler) {
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			token := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
			if !hmac.Equal(r.key.Digest("worker's token", token), r.handle.Load().Token) {
				request.Header.Del("Authorization")
			}
			api.ServeHTTP(w, request)
		}),
	}
	_ = server.Serve(&oneConnection{stream}) // it returns at once, and the connection is served on
}

// oneConnection is a listener that has no second.
type oneConnection struct{ conn net.Conn }

func (o *oneConnection) Accept() (conn net.Conn, err error) {
	if conn, o.conn = o.conn, nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (*oneConnection) Close() error   { return nil }
func (*oneConnection) Addr() net.Addr { return &net.UnixAddr{} }
