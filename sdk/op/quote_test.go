package op

import (
	"os/exec"
	"testing"

	"pgregory.net/rapid"
)

func TestQuoteSurvivesAShell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a '\"$`\\;*\n-=é"))).Draw(t, "text")
		shell := exec.Command("sh", "-c", "printf '<%s>' "+Quote(text))
		if out, err := shell.Output(); err != nil || string(out) != "<"+text+">" {
			t.Fatalf("%s came back as %q: %v", Quote(text), out, err)
		}
	})
}
