package extension

import (
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

func manifestWithTLS() op.Manifest {
	return op.Manifest{
		ABI: op.ABI, Name: "door", Version: "1", Runtime: op.Process, Kinds: []op.ExtensionKind{op.ConnectorKind},
		Secrets:   map[string]op.SecretSpec{"pair": {Use: op.Revealed, Optional: true}},
		Connector: op.ConnectorSpec{Listen: op.ListenOnSocket, TLSSecrets: []string{"pair"}},
	}
}

func TestOnlyLoopbackIsServedWithoutTLS(t *testing.T) {
	for _, c := range []struct{ listen, secret, url string }{
		{"127.0.0.1:80", "", "http://127.0.0.1:80"}, {"[::1]:80", "saved", "https://[::1]:80"},
		{"0.0.0.0:80", "", ""}, {"[::]:80", "", ""}, {"0.0.0.0:80", "saved", "https://0.0.0.0:80"},
	} {
		i := Instance{Manifest: manifestWithTLS(), Listen: c.listen, Secrets: map[string]string{"pair": c.secret}}
		if err := i.CheckReady(); i.URL() != c.url || (err != nil) != (c.url == "") {
			t.Errorf("%+v: the URL is %q, and it lacks %v", c, i.URL(), err)
		}
	}
}

func TestTLSSecretsAreRevealedOnesOfASocket(t *testing.T) {
	sound, undeclared, servedByTheNode := manifestWithTLS(), manifestWithTLS(), manifestWithTLS()
	undeclared.Secrets, servedByTheNode.Connector.Listen = nil, op.ListenForRequests
	if err := CheckManifest(&sound); err != nil {
		t.Error(err)
	}
	for _, m := range []op.Manifest{undeclared, servedByTheNode} {
		if err := CheckManifest(&m); !op.Is(err, op.Invalid) {
			t.Errorf("%+v: %v", m, err)
		}
	}
}
