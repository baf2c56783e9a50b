package codex

import (
	"path/filepath"
	"testing"

	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestInACell(t *testing.T) {
	t.Parallel()
	need.Program(t, "bwrap")
	withBothToolSets(t, func(s *session) {
		s.Readable = []string{s.mkdir("granted")}
		cell, err := sandbox.Bubblewrap(sandbox.Spec{Dir: s.Worktree, Mounts: []sandbox.Mount{
			{Path: s.AgentRoot}, {Path: s.Readable[0]},
			{Path: filepath.Dir(s.Worktree), Writable: true}, {Path: s.VendorHome, Writable: true},
		}}, "--die-with-parent")
		check(s.T, err)
		s.wrap("exec " + shellQuote(append(cell, s.AgentProgram)...) + ` "$@"`)
		s.wantConfined()
		s.wantKeyHidden()
	})
}
