package sandbox

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestReach(t *testing.T) {
	hosts := []string{"Example.test", "*.wild.test", "exact.test:8443", "*.ports.test:9000"}
	for target, want := range map[string]reach{
		"example.test:443": publicOnly, "EXAMPLE.test.:80": publicOnly, "example.test:22": nowhere, "a.example.test:443": nowhere,
		"a.b.wild.test:443": publicOnly, "wild.test:443": nowhere, "notwild.test:443": nowhere,
		"exact.test:8443": anywhere, "exact.test:443": nowhere, "a.ports.test:9000": publicOnly, "example.test:": nowhere,
	} {
		if host, port, _ := net.SplitHostPort(target); reachOf(hosts, host, port) != want {
			t.Errorf("%s: want %d", target, want)
		}
	}
}

// Nothing is dialled: this is the check that comes before.
func TestOnlyPublicAddressesPass(t *testing.T) {
	for ip, public := range map[string]bool{
		"127.0.0.1": false, "::1": false, "0.0.0.0": false, "10.0.0.1": false, "::ffff:192.168.0.1": false,
		"169.254.1.1": false, "fe80::1": false, "fd00::1": false, "100.64.0.1": false, "203.0.113.1": true, "2001:db8::1": true,
	} {
		if err := refuseNotPublic("tcp", net.JoinHostPort(ip, "443"), nil); (err == nil) != public {
			t.Errorf("%s: %v", ip, err)
		}
	}
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestAnUpstreamProxyIsUsedForAdmittedHostsOnly(t *testing.T) {
	upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != basic("me", "word") {
			w.WriteHeader(http.StatusProxyAuthRequired)
		} else if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\nreached "+r.Host)
			conn.Close()
		}
	}))
	proxy := serve(t, Proxy([]string{"admitted.test"}, "ALL_PROXY=http://me:word@"+upstream.Listener.Addr().String()))
	through, _ := url.Parse(proxy.URL)
	conn, err := tunnel(t.Context(), through, "admitted.test:443")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got, _ := io.ReadAll(conn); string(got) != "reached admitted.test:443" {
		t.Errorf("got %q", got)
	}
	if _, err := tunnel(t.Context(), through, "other.test:443"); err == nil {
		t.Error("another host was reached")
	}
}

func TestTheMaskIsTheSameHoweverAStreamIsCut(t *testing.T) {
	gateway := Gateway{Key: "sk-sk-abcd"}
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"sk-", "ab", "cd", "s", "\n", gateway.Key})).Draw(t, "pieces")
		var readers []io.Reader
		for _, piece := range pieces {
			readers = append(readers, strings.NewReader(piece))
		}
		got, _ := io.ReadAll(&maskedBody{ReadCloser: io.NopCloser(io.MultiReader(readers...)), gateway: gateway, atEnd: func() {}})
		if want := gateway.masked(strings.Join(pieces, "")); string(got) != want || bytes.Contains(got, []byte(gateway.Key)) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTheGatewayStreamsAndFollowsNoRedirect(t *testing.T) {
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	gateway := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", elsewhere.URL+"/"+r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusTemporaryRedirect)
		_, _ = io.WriteString(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	handler, err := gatewayProxy(Gateway{URL: gateway.URL, Key: "12345678"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, serve(t, handler).URL, nil)
	request.Header.Set("Authorization", "Bearer "+PlaceholderKey)
	answer, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	first, _ := io.ReadAll(io.LimitReader(answer.Body, 5))
	if location := answer.Header.Get("Location"); string(first) != "first" || !strings.HasSuffix(location, "/Bearer ********") {
		t.Errorf("got %q, and the location %q", first, location)
	}
}
