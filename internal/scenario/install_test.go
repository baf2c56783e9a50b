package scenario

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestAnInstalledBinaryNeedsNoCheckout(t *testing.T) {
	t.Parallel()
	codex := need.Tool(t, "codex/node_modules/.bin/codex")
	need.Sandbox(t)
	succeed := func(cmd *exec.Cmd) string {
		t.Helper()
		output, err := rig.Output(cmd)
		if err != nil {
			t.Fatal(err)
		}
		return output
	}
	checkout, bin := t.TempDir(), t.TempDir()
	duplicate := exec.Command("cp", "-R", "go.mod", "go.sum", "cmd", "core", "host", "plugins", "sdk", checkout)
	duplicate.Dir = need.ModuleRoot(t)
	succeed(duplicate)
	install := exec.Command("go", "install", "./cmd/maia")
	install.Dir, install.Env = checkout, append(os.Environ(), "GOBIN="+bin, "CGO_ENABLED=0")
	succeed(install)
	if err := os.RemoveAll(checkout); err != nil {
		t.Fatal(err)
	}

	w, err := rig.NewWorld(map[string]string{"a.txt": "a\n"}, bin, filepath.Dir(codex))
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	succeed(w.Maia("connection", "add", "test", "--executor", "codex", "--gateway", w.Model.URL))
	if output := succeed(w.Maia("run", "--yes", "Add ;; write made.txt hello")); !strings.Contains(output, "made.txt") {
		t.Errorf("the run does not show its edit:\n%s", output)
	}
}
