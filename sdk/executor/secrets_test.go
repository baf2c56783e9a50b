package executor

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/sdk/op"
)

func TestASecretIsMaskedHoweverItIsCutIntoDeltas(t *testing.T) {
	const token, key = "sk-tokens", "sk-tokens-and-more"
	hidden := secretsOf(Launch{Token: token, Gateway: &Gateway{Key: key}})
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.SampledFrom([]string{token, key, "sk-", "sk-tok", "s", " ", "ü"})).Draw(t, "words")
		var shown, undecided, ready string
		for rest := strings.Join(words, "") + "."; rest != ""; {
			length := rapid.IntRange(1, len(rest)).Draw(t, "length")
			ready, undecided = hidden.split(undecided + rest[:length])
			shown, rest = shown+hidden.mask(ready), rest[length:]
		}
		if want := strings.NewReplacer(key, op.Masked, token, op.Masked).Replace(strings.Join(words, "") + "."); shown != want {
			t.Fatalf("shown %q, want %q", shown, want)
		}
	})
}
