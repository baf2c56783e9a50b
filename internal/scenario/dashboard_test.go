package scenario

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// TestDashboard drives it in a real terminal.
func TestDashboard(t *testing.T) {
	need.Program(t, "tmux")
	run(t, "dashboard", binaries.Scripted)
}

func init() {
	// terminal COLUMNS ROWS COMMAND: runs it in a new tmux, which the commands below then drive.
	commands["terminal"] = func(ts *testscript.TestScript, _ bool, args []string) {
		var env []string
		for _, name := range []string{"HOME", "MAIA_HOME", "PATH", "GIT_CONFIG_NOSYSTEM"} {
			env = append(env, name+"="+ts.Getenv(name))
		}
		terminal, err := rig.NewTerminal(ts.MkAbs("."), env, number(ts, args[0]), number(ts, args[1]))
		ts.Check(err)
		terminals.Store(ts, terminal)
		ts.Defer(func() { ts.Check(terminal.Close()) })
		ts.Check(terminal.Run(args[2]))
	}
	// press KEY...: sends keys by their names in tmux, and types any other word.
	commands["press"] = func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(terminalOf(ts).Press(args...)) }
	// see REGEXP: waits until the screen matches, or until it does not, and prints it.
	commands["see"] = func(ts *testscript.TestScript, negated bool, args []string) {
		shown, err := terminalOf(ts).Await(args[0], !negated, patience)
		ts.Check(err)
		fmt.Fprint(ts.Stdout(), shown)
	}
	// tmux COMMAND ARG...: prints what that says.
	commands["tmux"] = func(ts *testscript.TestScript, _ bool, args []string) {
		said, err := terminalOf(ts).Tmux(args...)
		ts.Check(err)
		fmt.Fprint(ts.Stdout(), strings.ReplaceAll(said, "\x1b", "<ESC>"))
	}
}

var terminals sync.Map

func terminalOf(ts *testscript.TestScript) *rig.Terminal {
	terminal, open := terminals.Load(ts)
	if !open {
		ts.Fatalf("there is no terminal")
	}
	return terminal.(*rig.Terminal)
}
