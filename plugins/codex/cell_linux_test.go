package codex

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// The plugin is in the cell too, so this runs other tests there.
func TestInACell(t *testing.T) {
	t.Parallel()
	need.Sandbox(t)
	self, err := os.Executable()
	check(t, err)
	root := need.ModuleRoot(t)
	tools, err := filepath.EvalSymlinks(filepath.Join(root, ".tools"))
	check(t, err)
	cell, err := sandbox.Bubblewrap(sandbox.Spec{Dir: root, Mounts: []sandbox.Mount{{Path: root}, {Path: tools}, {Path: self}}}, "--die-with-parent")
	check(t, err)
	cmd := exec.CommandContext(t.Context(), cell[0], append(cell[1:], self, "-test.run=^Test(Profiles|Grants)$")...)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "CI=true"}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
