package codex

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Codex does the quoting here, so this checks the reverse of what it really does.
func TestCommandsAreShownAsWritten(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("'\"\\$`!^ \t#*=é-a")
	var written []string
	for range 12 {
		command := []rune("true #")
		for range random.IntN(24) {
			command = append(command, letters[random.IntN(len(letters))])
		}
		written = append(written, string(command)+"\ntrue")
	}
	var shown []string
	for _, item := range s.run(";; run " + strings.Join(written, " ;; run ")).items {
		if item.Command != "" {
			shown = append(shown, item.Command)
		}
	}
	if got, want := strings.Join(shown, "\n"), strings.Join(written, "\n"); got != want {
		t.Errorf("shown:\n%s\nwritten:\n%s", got, want)
	}
}

func TestOtherCommandsAreLeftAlone(t *testing.T) {
	for _, command := range []string{"", "ls -l a", "bash -c 'open", "bash -c a b"} {
		if got := withoutShell(command); got != command {
			t.Errorf("%q became %q", command, got)
		}
	}
}
