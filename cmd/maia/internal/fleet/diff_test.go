package fleet

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Whatever the files hold and are called, each line that is shown is the one that its numbers name.
func TestAPatchsLinesAreWhereTheySay(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a b", `\ x`}), 1, 30)
		name := rapid.SampledFrom([]string{"plain.go", "a b.txt", "é\t\"<x>.txt"}).Draw(t, "name")
		sides := map[string][]string{"a": lines.Draw(t, "old"), "b": lines.Draw(t, "new")}
		for side, text := range sides {
			if err := cmp.Or(os.MkdirAll(filepath.Join(folder, side), 0o700), os.WriteFile(filepath.Join(folder, side, name), []byte(strings.Join(text, "\n")+"\n"), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		git := exec.Command("git", "diff", "--no-index", "--no-prefix", "--unified=1", "a/"+name, "b/"+name)
		git.Dir, git.Env = folder, []string{"GIT_CONFIG_NOSYSTEM=1"}
		patch, _ := git.Output() // it exits 1 when they differ
		growth := 0
		for _, line := range parsePatch(string(patch))[name] {
			if line.Old != 0 && sides["a"][line.Old-1] != line.Text || line.New != 0 && sides["b"][line.New-1] != line.Text {
				t.Fatalf("%+v is not in its file:\n%s", line, patch)
			}
			growth += map[string]int{"+": 1, "-": -1}[line.Mark]
		}
		if growth != len(sides["b"])-len(sides["a"]) {
			t.Fatalf("lines are missing:\n%s", patch)
		}
	})
}

func TestAChangeOfModeHasALine(t *testing.T) {
	git := exec.Command("sh", "-ec", `git init -q; echo a >'a b'; echo b >é; seq 9 >old; chmod +x é; git add .; tree=$(git write-tree)
		chmod +x 'a b' old; chmod -x é; mv old 'new name'; git add -A; git diff --cached --find-renames $tree`)
	git.Dir, git.Env = t.TempDir(), []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	patch, err := git.Output()
	if err != nil {
		t.Fatal(err)
	}
	files := parsePatch(string(patch))
	for name, want := range map[string]string{"a b": "It is now executable", "é": "It is no longer executable", "new name": "It is now executable"} {
		if lines := files[name]; len(lines) != 1 || lines[0].Text != want {
			t.Errorf("%s has %+v, want %q:\n%s", name, lines, want, patch)
		}
	}
}
