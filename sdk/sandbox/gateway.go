package sandbox

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// PlaceholderKey is what a command sends to GatewayURL in place of the key.
const PlaceholderKey = "maia-placeholder-key"

// keyHeaders are the only ones that get the key, since a gateway may echo any other in a form that no mask knows.
var keyHeaders = []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"}

// gatewayProxy hands a redirect back unfollowed, so the key goes to one host only.
func gatewayProxy(gateway Gateway, upstream []string) (http.Handler, error) {
	target, err := url.Parse(gateway.URL)
	if err != nil {
		return nil, err
	}
	transport := Transport(upstream)
	rewrite := func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		// The mask must see the whole answer, as plain bytes.
		for _, name := range []string{"Accept-Encoding", "Range", "Upgrade", "Connection", "Te"} {
			r.Out.Header.Del(name)
		}
		for _, name := range keyHeaders {
			switch value := r.Out.Header.Get(name); {
			case value != PlaceholderKey && value != "Bearer "+PlaceholderKey:
			case gateway.Key == "":
				r.Out.Header.Del(name)
			default:
				r.Out.Header.Set(name, strings.Replace(value, PlaceholderKey, gateway.Key, 1))
			}
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect || r.Method == http.MethodTrace || strings.Contains(r.URL.Path, "..") {
			http.Error(w, "the gateway takes no such request", http.StatusBadRequest)
			return
		}
		stream(w, r, &httputil.ReverseProxy{
			Rewrite: rewrite, Transport: transport, ModifyResponse: gateway.mask,
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
				http.Error(w, "the gateway cannot be reached: "+gateway.masked(err.Error()), http.StatusBadGateway)
			},
		})
	}), nil
}

func (g Gateway) masked(text string) string {
	if len(g.Key) < op.MinSecretBytes {
		return text
	}
	return strings.ReplaceAll(text, g.Key, strings.Repeat("*", len(g.Key)))
}

func (g Gateway) mask(answer *http.Response) error {
	if encoding := answer.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return errors.New("it answered in an encoding that was not asked for")
	}
	for _, values := range answer.Header {
		for i, value := range values {
			values[i] = g.masked(value)
		}
	}
	answer.Body = &maskedBody{ReadCloser: answer.Body, gateway: g, atEnd: func() { answer.Trailer = nil }}
	return nil
}

// maskedBody holds back only an ending that could be the start of the key, so that a stream is not delayed.
type maskedBody struct {
	io.ReadCloser
	gateway     Gateway
	atEnd       func()
	ready, held []byte
	err         error
}

func (m *maskedBody) Read(p []byte) (int, error) {
	for len(m.ready) == 0 && m.err == nil && len(p) > 0 {
		var n int
		n, m.err = m.ReadCloser.Read(p)
		text := []byte(m.gateway.masked(string(m.held) + string(p[:n])))
		cut := len(text)
		if m.err == nil {
			key := []byte(m.gateway.Key)
			for cut = max(0, len(text)-len(key)); !bytes.HasPrefix(key, text[cut:]); {
				cut++
			}
		}
		m.ready, m.held = text[:cut], text[cut:]
	}
	if len(m.ready) == 0 {
		m.atEnd()
		return 0, m.err
	}
	n := copy(p, m.ready)
	m.ready = m.ready[n:]
	return n, nil
}
