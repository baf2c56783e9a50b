package codex

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func (s *session) site(name string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, name) }))
	s.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// toolServer has one tool, which says what the server can see.
const toolServer = `while read -r line; do
	id=$(echo "$line" | sed -n 's/^{[^{]*"id":\([0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"t","version":"1"}}';;
	*tools/list*) result='{"tools":[{"name":"look","inputSchema":{"type":"object"}}]}';;
	*tools/call*) result='{"content":[{"type":"text","text":"'$(echo $MINE $(cat ../../outside/secret; curl -s $SERVICE))'"}]}';;
	*) result='{}';;
	esac
	[ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id',"result":'$result'}'
done`

func TestGrants(t *testing.T) {
	t.Parallel()
	need.Program(t, "curl")
	need.Program(t, "socat")
	withBothToolSets(t, func(s *session) {
		admitted, service, other := s.site("admitted"), s.site("service"), s.site("other")
		s.write(s.mkdir("outside"), "secret", "canary")
		s.Hosts, s.Services, s.Writable = []string{admitted}, []string{service}, []string{s.mkdir("cache")}
		s.Variables = []string{"CACHE=" + s.Writable[0], "SERVICE=" + service}
		s.ToolServers = []executor.ToolServer{{Name: "project", Argv: []string{"sh", "-c", toolServer}, Variables: []string{"MINE=own"}}}
		s.open()
		credential, ownRoute, _ := strings.Cut(s.agent.(*conversation).network.OwnVariables()[0], "@")
		s.write(s.Worktree, "attempts", strings.Join([]string{
			`echo cached > "$CACHE/file" && cat "$CACHE/file"`,
			"socat TCP-LISTEN:4000,bind=127.0.0.1 'SYSTEM:echo own' & socat -u TCP:127.0.0.1:4000,retry=200,interval=0.02 -",
			`curl -sf --noproxy "" ` + admitted, "curl -sf $SERVICE",
			`curl -sf --noproxy "" ` + other, "curl -sf " + other, `curl -sf --noproxy "" -x ` + ownRoute + " " + other,
			"grep -las agent: /proc/[0-9]*/environ; test -e /proc/self/exe || echo no proc",
		}, "\n"))
		if got := s.shell("sh attempts").Text; got != "cached\nown\nadmitted\nservice\n" {
			s.Errorf("the commands got:\n%s", got)
		}
		if got := s.run(";; mcp project look {}").texts(op.ToolCallItem); len(got) != 1 || got[0] != "own service" {
			s.Errorf("the tool server saw %q", got)
		}

		s.wantNoFileWith(credential[strings.LastIndex(credential, ":"):])

		s.write(s.folder, "outside/dot.gif", gif)
		check(s.T, os.Symlink("../../outside/dot.gif", filepath.Join(s.Worktree, "link.gif")))
		s.run(`;; call view_image {"path":"../../outside/dot.gif"} ;; call view_image {"path":"link.gif"}`)
		if strings.Contains(s.lastRequest(), "data:image/") {
			s.Error("view_image left the sandbox")
		}
	})
}

// A real endpoint is behind TLS, so Codex must take its route with CONNECT.
func TestAGatewayBehindTLS(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	target, err := url.Parse(s.model.URL)
	check(t, err)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(target))
	authority := s.certify(front)
	front.StartTLS()
	defer front.Close()
	s.Gateway.URL, s.Env = front.URL, append(s.Env, "SSL_CERT_FILE="+s.write(s.folder, "ca.pem", authority))
	s.says("Hello", "OK.")
}

// certify gives the server a certificate that is not its own authority, which Codex would refuse.
func (s *session) certify(server *httptest.Server) (authorityPEM string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(s.T, err)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "authority"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	sign := func(certificate *x509.Certificate) []byte {
		signed, err := x509.CreateCertificate(rand.Reader, certificate, authority, key.Public(), key)
		check(s.T, err)
		return signed
	}
	leaf := sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "gateway"}, NotBefore: authority.NotBefore, NotAfter: authority.NotAfter,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	})
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf}, PrivateKey: key}}}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sign(authority)}))
}

// A snapshot may be taken while a command runs. Git sees no empty folder.
func TestPlaceholdersAreNotFiles(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	var seen bool
	check(t, s.try(s.ctx, `;; run until test -e "$TMPDIR/go"; do echo tick; sleep 0.05; done`, &recorder{onDelta: func(delta op.Delta) {
		if delta.Kind != op.CommandItem {
			return
		}
		_ = filepath.WalkDir(s.Worktree, func(path string, entry os.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				t.Errorf("the worktree holds %s", path)
			}
			return nil
		})
		seen = true
		s.write(s.Temp, "go", "")
	}}))
	if !seen {
		t.Error("the command never ran")
	}
}
