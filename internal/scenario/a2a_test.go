package scenario

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/maiaos/maia/sdk/testkit/need"
)

// TestA2A has the official JavaScript client play the peers.
func TestA2A(t *testing.T) {
	need.Tool(t, "a2a/node_modules/@a2a-js/sdk")
	run(t, "a2a", binaries.Scripted+":"+filepath.Dir(need.Tool(t, "node/bin/node")))
}

func init() {
	// enrol VARIABLE NAME FLAG...: adds a peer, keeps its credential, and sets $URL. Scripts in $WORK can then import peer.mjs.
	commands["enrol"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(ts.Exec("maia", append([]string{"peer", "add", "--yes", "--json"}, args[1:]...)...))
		ts.Setenv(args[0], lookUp(ts, "result.credential").Str)
		ts.Check(ts.Exec("maia", "extension", "show", "a2a", "--json"))
		ts.Setenv("URL", lookUp(ts, "result.url").Str)
		ts.Check(ts.Exec("sh", "-c", `ln -sfn "$MODULE/.tools/a2a/node_modules" "$WORK" && cp "$MODULE/testdata/a2a/peer.mjs" "$WORK"`))
	}

	// certificate: writes certificate.pem and key.pem into $WORK, for 127.0.0.1.
	commands["certificate"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		public, private, err := ed25519.GenerateKey(nil)
		ts.Check(err)
		template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
		template.Subject.CommonName = "test"
		certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		ts.Check(err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		write := func(name, kind string, content []byte) error {
			return os.WriteFile(filepath.Join(ts.Getenv("WORK"), name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600)
		}
		ts.Check(errors.Join(err, write("certificate.pem", "CERTIFICATE", certificate), write("key.pem", "PRIVATE KEY", key)))
	}
}
