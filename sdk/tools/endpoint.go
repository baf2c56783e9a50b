package tools

import (
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Endpoint serves a Session's tools over streamable HTTP, and to a sandbox's relay after a CONNECT.
type Endpoint struct {
	// Authorization is the header that every request needs, since a port may be open to the whole machine.
	// It is good for this Endpoint alone, and not for the Node.
	Authorization string

	own        *Own
	streamable http.Handler
}

// Endpoint returns one with a new secret.
func (o *Own) Endpoint() *Endpoint {
	return &Endpoint{"Bearer " + rand.Text(), o, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return o.server }, nil)}
}

// Headers are what a client must send.
func (e *Endpoint) Headers() map[string]string {
	return map[string]string{"Authorization": e.Authorization}
}

func (e *Endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(e.Authorization)) != 1:
		http.Error(w, "these tools are another's", http.StatusForbidden)
	case r.Method != http.MethodConnect:
		e.streamable.ServeHTTP(w, r)
	default:
		if conn, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
			e.own.Serve(io.NopCloser(buffered), conn)
		}
	}
}
