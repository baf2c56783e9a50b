package cockpit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/sdk/op"
)

func TestThePagesWordAnAttentionAsTheInboxDoes(t *testing.T) {
	var pairs []string
	for _, attention := range op.NeedsApproval.Values() {
		if word := fleet.Word(op.Attention(attention)); word != attention {
			pairs = append(pairs, fmt.Sprintf("%s: '%s'", attention, word))
		}
	}
	want := "const attentionWords = { " + strings.Join(pairs, ", ") + " };"
	if parts, err := embedded.ReadFile("web/parts.js"); !strings.Contains(string(parts), want) {
		t.Errorf("parts.js lacks %q: %v", want, err)
	}
}
