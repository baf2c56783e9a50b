package projectconfig

import (
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/op"
)

func TestNoServerTakesTheNameOfMaiasOwn(t *testing.T) {
	if _, err := Parse(`{"mcp_servers": {"maia-docs": {"command": "maia"}}}`); err != nil {
		t.Error(err)
	}
	_, err := Parse(`{"mcp_servers": {"maia": {"command": "true"}}}`)
	if !op.Is(err, op.Invalid) || !strings.Contains(op.AsError(err).Hint, "Maia's own tools") {
		t.Errorf("got %v", err)
	}
}
