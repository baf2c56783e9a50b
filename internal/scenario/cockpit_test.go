package scenario

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// TestCockpit drives `maia monitor` in headless Chromium.
func TestCockpit(t *testing.T) {
	need.Tool(t, "browser/node_modules/playwright-core")
	path := []string{binaries.Scripted, filepath.Dir(need.Tool(t, "node/bin/node")), filepath.Dir(need.Tool(t, "codex/node_modules/.bin/codex"))}
	run(t, "cockpit", strings.Join(path, ":"), "CHROMIUM="+need.Program(t, "chromium"))
}

func init() {
	// browse SCRIPT: runs a script in $WORK, which can import browser.mjs.
	commands["browse"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(ts.Exec("sh", "-c", `cp "$MODULE/testdata/cockpit/browser.mjs" "$WORK" && exec node "$WORK/$0"`, args[0]))
	}

	// cockpit: sets $TOKEN to the cockpit's credential.
	commands["cockpit"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Setenv("TOKEN", op.CockpitToken(strings.TrimSpace(ts.ReadFile(home.Dir(ts.Getenv("MAIA_HOME")).Token()))))
	}
}
