package session

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestTitlesAndBranchesComeFromThePrompt(t *testing.T) {
	for _, c := range []struct{ prompt, title, branch string }{
		{"\n  Fix the   failing test!\r\nDetails", "Fix the failing test!", "maia/fix-the-failing-test"},
		{"Répare le café", "Répare le café", "maia/répare-le-café"},
		{"\x1b[32mgreen\x1b[0m text", "green text", "maia/green-text"},
		{"../..@{", "../..@{", "maia/session"},
		{strings.Repeat("word ", 30), strings.Repeat("word ", 11) + "word…", "maia/" + strings.Repeat("word-", 7) + "word"},
	} {
		if title := Summarize(c.prompt); title != c.title || BranchStem(title) != c.branch {
			t.Errorf("%q gives %q and %q", c.prompt, title, BranchStem(title))
		}
	}
}

func TestAnyPromptGivesABranchThatGitTakes(t *testing.T) {
	git := need.Program(t, "git")
	rapid.Check(t, func(t *rapid.T) {
		title := Summarize(rapid.String().Draw(t, "prompt"))
		if err := exec.Command(git, "check-ref-format", "refs/heads/"+BranchStem(title)).Run(); err != nil || len([]rune(title)) > op.MaxTitleRunes {
			t.Fatalf("%q, %q: %v", title, BranchStem(title), err)
		}
	})
}
