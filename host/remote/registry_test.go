package remote

import (
	"fmt"
	"strings"
	"testing"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

func TestAnEditedListIsChecked(t *testing.T) {
	const text = "\ufeff{\"nodes\": [ // mine\r\n" + `{"name": "box", "destination": "box", "program": "/maia", "home": "/h"},` + "\r\n" +
		`{"name": %q, "destination": %q, "program": "/maia", "home": "/h"},` + "\r\n]}\r\n"
	for _, second := range []struct{ name, destination, fault string }{
		{"far", "far", ""},
		{"local", "far", "this machine's Node"},
		{"box", "far", "box is already"},
		{"far", "far;true", "not a destination"},
		{"", "far", "needs a name"},
	} {
		known := Registry{home.Dir(t.TempDir())}
		if err := durable.WriteFile(known.path(), fmt.Appendf(nil, text, second.name, second.destination)); err != nil {
			t.Fatal(err)
		}
		hosts, err := known.Hosts()
		refused := op.Is(err, op.Invalid) && strings.Contains(err.Error(), "nodes.json: Node 2") && strings.Contains(err.Error(), second.fault)
		if sound := second.fault == ""; sound && len(hosts) != 2 || !sound && !refused {
			t.Errorf("%v gave %v: %v", second, hosts, err)
		}
	}
}
