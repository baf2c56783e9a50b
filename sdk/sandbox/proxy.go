package sandbox

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
)

const ownUser = "agent"

// forwarder is an HTTP proxy.
type forwarder struct {
	reach func(host, port string) reach
	fail  func(w http.ResponseWriter, r *http.Request, err error)
	// open may use an upstream proxy. guarded uses none, and dials only public addresses.
	open, guarded *http.Transport
}

// Proxy is an HTTP proxy, for CONNECT and plain requests, to the hosts alone: see Exits.
// upstream is an environment whose proxy variables say how it reaches them.
func Proxy(hosts []string, upstream ...string) http.Handler {
	f := newForwarder(upstream)
	f.reach = func(host, port string) reach { return reachOf(hosts, host, port) }
	f.fail = func(w http.ResponseWriter, r *http.Request, err error) {
		if target := net.JoinHostPort(targetOf(r)); errors.Is(err, ErrNotPublic) {
			refuse(w, http.StatusForbidden, fmt.Sprintf(
				"Maia's sandbox refused %q, which leads to a local or private address; `hosts` in .maia/config.jsonc admits it with its port", target))
		} else {
			refuse(w, http.StatusBadGateway, fmt.Sprintf("Maia's sandbox could not reach %q", target))
		}
	}
	return f
}

// ownProxy leads anywhere, for whoever has the secret.
func ownProxy(secret string, upstream []string) http.Handler {
	f := newForwarder(upstream)
	f.reach = func(string, string) reach { return anywhere }
	// An agent must see a failed connection, and not a status that it would take for its endpoint's.
	f.fail = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(basic(ownUser, secret))) != 1 {
			refuse(w, http.StatusForbidden, "This route is the agent's own")
			return
		}
		f.ServeHTTP(w, r)
	})
}

func newForwarder(upstream []string) *forwarder {
	open := Transport(upstream)
	open.DisableCompression = true
	return &forwarder{open: open, guarded: guard(open)}
}

func targetOf(r *http.Request) (host, port string) {
	return r.URL.Hostname(), cmp.Or(r.URL.Port(), "80")
}

func (f *forwarder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, port := targetOf(r)
	target := &url.URL{Scheme: r.URL.Scheme, Host: net.JoinHostPort(host, port)}
	if r.Method == http.MethodConnect {
		target.Scheme = "https"
	} else if target.Scheme != "http" {
		refuse(w, http.StatusBadRequest, "This proxy takes CONNECT, or an http URL")
		return
	}
	allowed := f.reach(host, port)
	if allowed == nowhere {
		refuse(w, http.StatusForbidden, fmt.Sprintf("Maia's sandbox refused %q; `hosts` in .maia/config.jsonc admits a host", target.Host))
		return
	}
	upstream, err := f.open.Proxy(&http.Request{URL: target})
	if err != nil {
		f.fail(w, r, err)
		return
	}
	transport := f.open
	if upstream == nil && allowed == publicOnly {
		transport = f.guarded
	}
	if r.Method != http.MethodConnect {
		stream(w, r, &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorHandler: f.fail})
		return
	}
	var outside net.Conn
	if upstream == nil {
		outside, err = transport.DialContext(r.Context(), "tcp", target.Host)
	} else {
		outside, err = tunnel(r.Context(), upstream, target.Host)
	}
	if err != nil {
		f.fail(w, r, err)
		return
	}
	join(r.Context(), w, outside)
}

func stream(w http.ResponseWriter, r *http.Request, through *httputil.ReverseProxy) {
	// Otherwise an early answer would close the request's body under the transport, which then cuts the answer.
	_ = http.NewResponseController(w).EnableFullDuplex() // every server here supports it
	through.FlushInterval, through.ErrorLog = -1, silent()
	through.ServeHTTP(w, r)
}

func join(ctx context.Context, w http.ResponseWriter, outside net.Conn) {
	defer outside.Close()
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	fmt.Fprint(inside, "HTTP/1.1 200 OK\r\n\r\n")
	splice(ctx, inside, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), inside), outside)
}

// refuse gives its reason in the status line too, which is all that most clients show of a failed CONNECT.
func refuse(w http.ResponseWriter, status int, why string) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, why, status)
		return
	}
	defer conn.Close()
	fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n%[2]s\n", status, why, len(why)+1)
}
