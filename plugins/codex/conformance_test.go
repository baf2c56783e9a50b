package codex

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/maiaos/maia/sdk/testkit/conformance"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestMain(m *testing.M) { conformance.Main(m, New()) }

func subject(t *testing.T, model string) conformance.Subject {
	command, err := filepath.EvalSymlinks(need.Tool(t, "codex/node_modules/.bin/codex"))
	check(t, err)
	root := findPackage(command, New().Manifest().Agent.Layouts)
	return conformance.Subject{AgentRoot: root, AgentProgram: filepath.Join(root, "bin/codex"), Model: model}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, subject(t, plainModel))
}

func TestOwnToolsAreCalledDirectlyInCodeModeAndBesideTheUsersServerOfThatName(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, subject(t, ""))
	s.ServeNode(func(*http.Request) string { return `{"items":[{"id":"session_knot"}]}` })
	s.Write("vendor/config.toml", "[mcp_servers.maia]\ncommand = \"maia\"\nargs = [\"mcp\"]\n")
	turn := s.Complete(";; mcp session_maia list_sessions {} ;; output")
	turn.WantSaid("session_knot")
	turn.Want(s.Heard(`"name":"exec"`) && s.Heard(`"namespace":"mcp__session_maia"`), "code mode, and a call outside any script")
}

func TestQuota(t *testing.T) {
	t.Parallel()
	s := conformance.NewSession(t, subject(t, plainModel))
	s.Complete("Hello").WantQuotas()
	s.Complete(";; quota 42 ;; run true ;; quota 80 ;; say Over").WantQuotas(42, 80)
	s.WantLimitThatResets()
}
