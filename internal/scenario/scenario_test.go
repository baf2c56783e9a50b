// Package scenario runs the scripts in testdata against the real binary. Only the model is scripted.
package scenario

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/testkit/model"
	"github.com/maiaos/maia/sdk/testkit/need"
)

var binaries rig.Binaries

// builtVariable gives the folder of the binaries to a test that runs itself again.
const builtVariable = "MAIA_TEST_BINARIES"

func TestMain(m *testing.M) {
	if built := os.Getenv(builtVariable); built != "" {
		binaries = rig.Built(built)
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "maia-binaries")
	if err == nil {
		err = os.Chmod(dir, 0o755) // one test runs them as another user
	}
	if err == nil {
		binaries, err = rig.Build(dir)
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

// TestCodex runs the released binary and the pinned Codex.
func TestCodex(t *testing.T) {
	codex := need.Tool(t, "codex/node_modules/.bin/codex")
	run(t, "codex", binaries.Released+":"+filepath.Dir(codex))
}

// TestEveryAgent runs the same scenarios with each pinned agent CLI, which $AGENT names.
func TestEveryAgent(t *testing.T) {
	t.Parallel()
	for _, agent := range rig.Agents() {
		t.Run(agent.Name, func(t *testing.T) {
			if agent.Name == "opencode" { // which takes seconds to start
				need.Time(t)
			}
			run(t, "agents", strings.Join(append([]string{binaries.Released}, folders(t, agent)...), ":"), "AGENT="+agent.Name)
		})
	}
}

// TestAdoption takes over what the pinned Codex and Claude Code did by themselves.
func TestAdoption(t *testing.T) {
	need.Time(t)
	t.Parallel()
	for _, agent := range rig.Agents()[:2] {
		t.Run(agent.Name, func(t *testing.T) {
			run(t, "adoption", strings.Join(append([]string{binaries.Released}, folders(t, agent)...), ":"), "AGENT="+agent.Name)
		})
	}
}

// TestMixed runs several of the pinned agent CLIs together, under a Node that is steady and under one that is killed.
func TestMixed(t *testing.T) {
	need.Time(t)
	t.Parallel()
	for _, fate := range []string{"steady", "killed"} {
		t.Run(fate, func(t *testing.T) {
			run(t, "mixed", strings.Join(append([]string{binaries.Released}, folders(t, rig.Agents()...)...), ":"), "NODE="+fate)
		})
	}
}

func folders(t *testing.T, agents ...rig.Agent) []string {
	for _, agent := range agents {
		for _, program := range agent.Programs {
			need.Tool(t, program)
		}
	}
	return rig.Folders(filepath.Join(need.ModuleRoot(t), ".tools"), agents...)
}

// TestNode runs the Node with the scripted executor, which can do what no real agent does on request.
func TestNode(t *testing.T) { run(t, "node", binaries.Scripted) }

// TestUnattended runs goals, budgets, the scheduler and the merge queue.
func TestUnattended(t *testing.T) { run(t, "unattended", binaries.Scripted) }

// TestRoutines runs schedules, event triggers and the service.
func TestRoutines(t *testing.T) { run(t, "routines", binaries.Scripted) }

// TestSwarm runs Sessions that work with each other, and the official TypeScript MCP client.
func TestSwarm(t *testing.T) {
	need.Tool(t, "mcp/node_modules/@modelcontextprotocol/sdk")
	run(t, "swarm", binaries.Scripted+":"+filepath.Dir(need.Tool(t, "node/bin/node")))
}

// mainScripts are all that -short runs of the folders whose scripts each start a slow outside program.
var mainScripts = map[string][]string{
	"agents":     {"job"},
	"cockpit":    {"flow", "authority"},
	"codex":      {"main_job", "bad_input", "hostile_worktree", "interrupt_and_resume"},
	"extensions": {"lifecycle", "executor", "fetch"},
	"remote":     {"job"},
	"runtimes":   {"connector", "tampering"},
	"workers":    {"job"},
}

type modelKey struct{}

func run(t *testing.T, folder, path string, variables ...string) {
	t.Parallel()
	need.Program(t, "git")
	need.Sandbox(t)
	root := need.ModuleRoot(t)
	dir, files := filepath.Join(root, "testdata", folder), []string(nil)
	if names := mainScripts[folder]; testing.Short() && names != nil {
		for _, name := range names {
			files = append(files, filepath.Join(dir, name+".txtar"))
		}
		dir = ""
	}
	testscript.Run(t, testscript.Params{
		Dir: dir, Files: files, Cmds: commands,
		Condition: func(name string) (bool, error) {
			return name == "root" && os.Getuid() == 0 || name == "race" && rig.Racing() || slices.ContainsFunc(variables, func(v string) bool { return strings.HasSuffix(v, "="+name) }), nil
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("MODULE", root)
			env.Setenv("BIN", strings.Split(path, ":")[0])
			env.Setenv("PATH", path+":"+rig.SystemPath)
			env.Vars = append(env.Vars, variables...)
			return setUp(env)
		},
	})
}

// setUp gives every scenario a home whose path is long, with a space and letters beyond ASCII.
func setUp(env *testscript.Env) error {
	server, err := model.Start()
	if err != nil {
		return err
	}
	server.RequireKey(rig.Key)
	env.Values[modelKey{}] = server
	user := filepath.Join(env.WorkDir, "user")
	maiaHome := filepath.Join(env.WorkDir, "mäia høme", strings.Repeat("long-", 20))
	for name, value := range map[string]string{
		"HOME": user, "MAIA_HOME": maiaHome, "MODEL": server.URL, "KEY": rig.Key, "GIT_CONFIG_NOSYSTEM": "1",
	} {
		env.Setenv(name, value)
	}

	vars := slices.Clone(env.Vars)
	env.Defer(func() {
		stop := exec.Command(filepath.Join(binaries.Released, "maia"), "node", "stop", "--now")
		stop.Env = vars
		output, err := stop.CombinedOutput()
		server.Close()
		err = errors.Join(err, rig.Races(maiaHome))
		if left := rig.ProcessesUnder(maiaHome); err != nil || len(left) > 0 {
			env.T().Fatal(fmt.Sprintf("node stop: %v %s; left running: %v", err, output, left))
		}
	})
	return errors.Join(os.MkdirAll(user, 0o700), os.WriteFile(filepath.Join(user, ".gitconfig"), []byte(rig.GitConfig), 0o600))
}
