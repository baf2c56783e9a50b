package cell

import (
	"os"
	"testing"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Enter()
	os.Exit(m.Run())
}

func TestRehearse(t *testing.T) {
	support := Probe(t.Context())
	if support.NoSandbox != nil {
		t.Skip(support.NoSandbox)
	}
	for _, tier := range []op.Tier{support.Tier, op.Cooperative} {
		if err := Rehearse(t.Context(), tier); err != nil {
			t.Errorf("%s: %v", tier, err)
		}
	}
}
