package placement

import (
	"strings"
	"testing"

	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/op"
)

func TestAnUnfitWorkerIsNamedWithTheFix(t *testing.T) {
	for hint, spoil := range map[string]func(*tunnel.Greeting){
		"upgrade maia on east":               func(g *tunnel.Greeting) { g.Protocol-- },
		"upgrade maia on the Node's machine": func(g *tunnel.Greeting) { g.Protocol++ },
		"--constraint":                       func(g *tunnel.Greeting) { g.Platform = "plan9/arm" },
		"maia doctor":                        func(g *tunnel.Greeting) { g.Unfit = "no user namespaces" },
	} {
		greeting := tunnel.NewGreeting(tunnel.Enrolment{})
		if err := checkFit("east", greeting); err != nil {
			t.Fatal(err)
		}
		spoil(&greeting)
		if err := checkFit("east", greeting); err == nil || !strings.Contains(err.Error(), "east") || !strings.Contains(op.AsError(err).Hint, hint) {
			t.Errorf("wanted east and %q, got %v", hint, err)
		}
	}
}
