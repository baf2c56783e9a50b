package claude

import (
	"path/filepath"
	"testing"

	"github.com/maiaos/maia/sdk/testkit/conformance"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestMain(m *testing.M) { conformance.Main(m, New()) }

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, pinned(t))
}

// pinned follows the manifest's layouts from the installed command, as a Node does.
func pinned(t *testing.T) conformance.Subject {
	t.Helper()
	command, err := filepath.EvalSymlinks(need.Tool(t, "claude/node_modules/.bin/claude"))
	if err != nil {
		t.Fatal(err)
	}
	for _, layout := range New().Manifest().Agent.Layouts {
		if roots, _ := filepath.Glob(filepath.Join(filepath.Dir(command), layout.Root)); len(roots) > 0 {
			return conformance.Subject{AgentRoot: roots[0], AgentProgram: filepath.Join(roots[0], layout.Program)}
		}
	}
	t.Fatal("no layout fits the pinned install")
	return conformance.Subject{}
}
