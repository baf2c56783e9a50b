package codex

import (
	"path/filepath"
	"testing"

	"github.com/maiaos/maia/sdk/testkit/conformance"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestMain(m *testing.M) { conformance.Main(m, New()) }

func TestConformance(t *testing.T) {
	t.Parallel()
	command, err := filepath.EvalSymlinks(need.Tool(t, "codex/node_modules/.bin/codex"))
	check(t, err)
	root := findPackage(command, New().Manifest().Agent.Layouts)
	conformance.Run(t, conformance.Subject{AgentRoot: root, AgentProgram: filepath.Join(root, "bin/codex"), Model: plainModel})
}
