package scenario

import (
	"bufio"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// authorTools are the folders and variables that let a scenario build extensions, with this machine's caches.
func authorTools(t *testing.T) (path string, variables []string) {
	need.Program(t, "go")
	folder, variables, err := rig.GoTools()
	if err != nil {
		t.Fatal(err)
	}
	need.Program(t, "curl")
	return binaries.Scripted + ":" + folder, variables
}

// TestExtensions runs what concerns one runtime, or none.
func TestExtensions(t *testing.T) {
	path, variables := authorTools(t)
	path += ":" + filepath.Dir(need.Tool(t, "codex/node_modules/.bin/codex"))
	compiler := filepath.Dir(need.Tool(t, "assemblyscript/node_modules/.bin/asc"))
	run(t, "extensions", strings.Join([]string{path, compiler, filepath.Dir(need.Tool(t, "node/bin/node"))}, ":"), variables...)
}

// TestChain follows an outside event through extensions and a Routine to the pinned Codex.
func TestChain(t *testing.T) {
	need.Time(t)
	path, variables := authorTools(t)
	run(t, "chain", path+":"+filepath.Dir(need.Tool(t, "codex/node_modules/.bin/codex")), variables...)
}

// TestBothRuntimes runs the same scenarios with the probe as a module and as a process, which $RUNTIME names.
func TestBothRuntimes(t *testing.T) {
	t.Parallel()
	path, variables := authorTools(t)
	for _, runtime := range op.Runtime("").Values() {
		t.Run(runtime, func(t *testing.T) { run(t, "runtimes", path, append(slices.Clone(variables), "RUNTIME="+runtime)...) })
	}
}

// probes holds the artifact of each runtime, built once.
var probes = map[string]func() ([]byte, error){"wasm": buildProbe("GOOS=wasip1", "GOARCH=wasm"), "process": buildProbe()}

func buildProbe(platform ...string) func() ([]byte, error) {
	return sync.OnceValues(func() ([]byte, error) {
		output := filepath.Join(binaries.Scripted, "probe"+strconv.Itoa(len(platform)))
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", output, "./probe")
		build.Env = slices.Concat(os.Environ(), platform, []string{"CGO_ENABLED=0"})
		if _, err := rig.Output(build); err != nil {
			return nil, err
		}
		return os.ReadFile(output)
	})
}

var extensionCommands = map[string]command{
	// probe MANIFEST: packs the probe with that manifest as $FILE, for $RUNTIME, and sets $DIGEST.
	"probe": func(ts *testscript.TestScript, _ bool, args []string) {
		artifact, err := probes[ts.Getenv("RUNTIME")]()
		ts.Check(err)
		folder := filepath.Join(ts.Getenv("WORK"), "probe")
		manifest := os.Expand(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[0])), ts.Getenv)
		manifest = strings.Replace(manifest, "{", fmt.Sprintf(`{"abi": 1, "name": "probe", "runtime": %q, "artifact": "built",`, ts.Getenv("RUNTIME")), 1)
		ts.Check(errors.Join(durable.WriteFile(filepath.Join(folder, "built"), artifact), durable.WriteFile(filepath.Join(folder, "extension.jsonc"), []byte(manifest))))
		ts.Setenv("FILE", filepath.Join(ts.Getenv("WORK"), args[0]+".maia"))
		ts.Check(ts.Exec("maia", "extension", "pack", folder, "--output", ts.Getenv("FILE")))
		ts.Setenv("DIGEST", strings.TrimSpace(ts.ReadFile("stdout")))
	},
	// order EXTENSION WHAT [WITH [INPUT]]: asks the probe's gate, as JSON, whatever the exit status.
	"order": func(ts *testscript.TestScript, _ bool, args []string) {
		args = append(args, "", "")
		event := fmt.Sprintf(`{"data":{"do":%q,"with":%q,"input":%s}}`, args[1], args[2], cmp.Or(args[3], "{}"))
		_ = ts.Exec("maia", "extension", "evaluate", args[0], "--event", event, "--json")
	},
	// await-log EXTENSION TEXT: waits for such a line, past or future.
	"await-log": func(ts *testscript.TestScript, _ bool, args []string) {
		awaitRecord(ts, op.ExtensionLogs, op.ExtensionLogsInput{Extension: args[0], Follow: true}, func(line op.LogLine) bool { return strings.Contains(line.Text, args[1]) })
	},
	// await-ingest TYPE COUNT: waits until so many events of a type have been ingested.
	"await-ingest": func(ts *testscript.TestScript, _ bool, args []string) {
		left := number(ts, args[1])
		awaitRecord(ts, op.EventWatch, op.EventWatchInput{From: 1}, func(event op.Event) bool {
			if event.Type == "event.ingested" && strings.HasPrefix(event.Detail, args[0]+" ") {
				left--
			}
			return left == 0
		})
	},
	// deliver BODY: posts a webhook to $URL, signed as the example connector wants it.
	"deliver": func(ts *testscript.TestScript, _ bool, args []string) {
		mac := hmac.New(sha256.New, []byte("only-for-this-test"))
		mac.Write([]byte(args[0]))
		ts.Check(ts.Exec("curl", "-sS", "--fail", "-H", fmt.Sprintf("X-Hub-Signature-256: sha256=%x", mac.Sum(nil)), "-d", args[0], ts.Getenv("URL")))
	},
	// outside NAME: starts a web server at $NAME, whose address is $NAME_ADDRESS. It notes each connection in $WORK/NAME.seen.
	"outside": outside,
	// tutorial PAGE: runs the shell blocks of a page.
	"tutorial": func(ts *testscript.TestScript, _ bool, args []string) {
		var script string
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(ts.ReadFile(args[0]), -1) {
			script += block[1]
		}
		taken := httptest.NewServer(nil) // the page's port may be in use here
		taken.Close()
		ts.Check(ts.Exec("bash", "-euo", "pipefail", "-c", strings.ReplaceAll(script, "127.0.0.1:8787", taken.Listener.Addr().String())))
	},
	// develop ARG...: starts `maia extension dev` with --json. reloaded prints its next line, and leave ends it.
	"develop":  develop,
	"reloaded": func(ts *testscript.TestScript, _ bool, _ []string) { developers.next(ts) },
	"leave":    func(ts *testscript.TestScript, _ bool, _ []string) { developers.leave(ts) },
}

func init() { maps.Copy(commands, extensionCommands) }

func outside(ts *testscript.TestScript, _ bool, args []string) {
	seen := filepath.Join(ts.Getenv("WORK"), args[0]+".seen")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/redirect":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case "/huge":
			_, _ = w.Write(make([]byte, op.MaxFetchBytes+1))
		case "/drop":
			panic(http.ErrAbortHandler)
		default:
			token := r.Header.Get("Authorization")
			fmt.Fprintf(w, "got %s of length %d", token, len(token))
		}
	}))
	server.Config.ConnState = func(net.Conn, http.ConnState) { _ = os.WriteFile(seen, nil, 0o600) }
	server.Start()
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
	ts.Setenv(args[0]+"_ADDRESS", server.Listener.Addr().String())
}

type developer struct {
	cmd   *exec.Cmd
	lines *bufio.Scanner
}

// developers holds the one `maia extension dev` that a scenario runs.
var developers developer

func develop(ts *testscript.TestScript, _ bool, args []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	ts.Defer(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(binaries.Scripted, "maia"), append([]string{"extension", "dev", "--json"}, args...)...)
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "MAIA_HOME", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	output, err := cmd.StdoutPipe()
	cmd.Dir, cmd.Stderr = ts.MkAbs("."), cmd.Stdout
	ts.Check(cmp.Or(err, cmd.Start()))
	developers = developer{cmd, bufio.NewScanner(output)}
}

func (d developer) next(ts *testscript.TestScript) {
	if !d.lines.Scan() {
		ts.Fatalf("it has ended")
	}
	fmt.Fprintln(ts.Stdout(), d.lines.Text())
}

func (d developer) leave(ts *testscript.TestScript) {
	ts.Check(cmp.Or(d.cmd.Process.Signal(os.Interrupt), d.cmd.Wait()))
}
