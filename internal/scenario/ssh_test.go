package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// TestRemote reaches Nodes through a real ssh and sshd.
func TestRemote(t *testing.T) {
	for _, program := range []string{"ssh", rig.SSHD, "tmux"} {
		need.Program(t, program)
	}
	need.Tool(t, "mcp/node_modules/@modelcontextprotocol/sdk")
	need.Tool(t, "browser/node_modules/playwright-core")
	run(t, "remote", binaries.Scripted+":"+filepath.Dir(need.Tool(t, "node/bin/node")), "CHROMIUM="+need.Program(t, "chromium"))
}

type serverKey struct {
	ts   *testscript.TestScript
	name string
}

var servers sync.Map

func serverOf(ts *testscript.TestScript, name string) *rig.Server {
	server, started := servers.Load(serverKey{ts, name})
	if !started {
		ts.Fatalf("there is no sshd %s", name)
	}
	return server.(*rig.Server)
}

func init() {
	// sshd NAME: starts one in $WORK/ssh/NAME, which ssh knows by that name. $NAME is its user's home folder.
	commands["sshd"] = func(ts *testscript.TestScript, _ bool, args []string) {
		dir := filepath.Join(ts.Getenv("WORK"), "ssh")
		server, err := rig.StartSSH(dir, args[0])
		ts.Check(err)
		sockets, err := os.MkdirTemp("/tmp", "maia")
		ts.Check(err)
		ts.Defer(func() {
			ts.Check(errors.Join(server.Close(filepath.Join(binaries.Scripted, "maia")), os.RemoveAll(sockets)))
		})
		servers.Store(serverKey{ts, args[0]}, server)
		ts.Setenv(args[0], server.User)
		ts.Setenv("XDG_RUNTIME_DIR", sockets)
		ts.Setenv("PATH", filepath.Join(dir, "bin")+":"+ts.Getenv("PATH"))
	}

	// link NAME down|silent|up: cuts that sshd's connections and refuses or ignores new ones, or takes them again.
	commands["link"] = func(ts *testscript.TestScript, _ bool, args []string) {
		if server := serverOf(ts, args[0]); args[1] == "silent" {
			server.Silence()
		} else {
			server.SetDown(args[1] == "down")
		}
	}

	// connections NAME: prints how many that sshd has served.
	commands["connections"] = func(ts *testscript.TestScript, _ bool, args []string) {
		fmt.Fprintln(ts.Stdout(), serverOf(ts, args[0]).Connections())
	}

	// server NAME: starts an sshd, and registers a Node there that has the Project shop and the scripted model.
	commands["server"] = func(ts *testscript.TestScript, _ bool, args []string) {
		commands["sshd"](ts, false, args)
		ts.Check(ts.Exec("sh", "-ec", `maia node register "$0" --program "$BIN/maia"
			export MAIA_HOME=$1/.maia; git init -q "$1/shop"; cd "$1/shop"; git commit -q --allow-empty -m Start; maia project add
			echo "$KEY" | maia connection add test --gateway "$MODEL/v1" --key-stdin --executor scripted`, args[0], ts.Getenv(args[0])))
	}

	// await-line FILE REGEXP: waits until a command in the background has written that to the file.
	commands["await-line"] = func(ts *testscript.TestScript, _ bool, args []string) {
		watcher, err := fsnotify.NewWatcher()
		ts.Check(err)
		defer watcher.Close()
		ts.Check(watcher.Add(filepath.Dir(ts.MkAbs(args[0]))))
		for late := time.After(patience); ; {
			text, _ := os.ReadFile(ts.MkAbs(args[0])) // it may not exist yet
			if regexp.MustCompile("(?m)" + args[1]).Match(text) {
				return
			}
			select {
			case <-watcher.Events:
			case <-late:
				ts.Fatalf("%s has only: %s", args[0], text)
			}
		}
	}
}
