package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

const dialLimit = 30 * time.Second

func proxyVariables(through, except string) (variables []string) {
	for _, pair := range [][2]string{{"HTTP_PROXY", through}, {"HTTPS_PROXY", through}, {"NO_PROXY", except}} {
		variables = append(variables, pair[0]+"="+pair[1], strings.ToLower(pair[0])+"="+pair[1])
	}
	return variables
}

// IsProxyVariable reports whether a NAME=VALUE pair chooses a proxy. Such a value may hold a password.
func IsProxyVariable(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return name == "HTTP_PROXY" || name == "HTTPS_PROXY" || name == "ALL_PROXY" || name == "NO_PROXY"
}

// Transport reaches hosts as a program with this environment would: through its proxies, and loopback directly.
func Transport(env []string) *http.Transport {
	variables := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		variables[strings.ToUpper(name)] = value
	}
	choose := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(variables["HTTP_PROXY"], variables["ALL_PROXY"]),
		HTTPSProxy: cmp.Or(variables["HTTPS_PROXY"], variables["ALL_PROXY"]),
		NoProxy:    variables["NO_PROXY"],
	}).ProxyFunc()
	return &http.Transport{
		Proxy:       func(r *http.Request) (*url.URL, error) { return choose(r.URL) },
		DialContext: (&net.Dialer{Timeout: dialLimit}).DialContext, IdleConnTimeout: time.Minute,
	}
}

// tunnel reaches target through an upstream proxy.
func tunnel(ctx context.Context, upstream *url.URL, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	dial, port := new(net.Dialer).DialContext, "80"
	switch upstream.Scheme {
	case "http":
	case "https":
		dial, port = new(tls.Dialer).DialContext, "443"
	default:
		socks, err := proxy.FromURL(upstream, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", target)
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), port)))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := connect(conn, upstream.User, target); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func connect(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if password, _ := user.Password(); user != nil {
		request.Header.Set("Proxy-Authorization", basic(user.Username(), password))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	answer, err := http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && answer.StatusCode != http.StatusOK {
		return fmt.Errorf("the upstream proxy answered %d", answer.StatusCode)
	}
	return err
}

// byteByByte keeps a buffer from taking what follows a header.
type byteByByte struct{ net.Conn }

func (b byteByByte) Read(p []byte) (int, error) { return b.Conn.Read(p[:min(len(p), 1)]) }

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}
