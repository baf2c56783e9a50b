package scenario

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/socket"
	"github.com/maiaos/maia/sdk/testkit/model"
)

// patience bounds every wait for a signal, so that a scenario that hangs fails with its log.
const patience = 2 * time.Minute

type command = func(ts *testscript.TestScript, negated bool, args []string)

var commands = map[string]command{
	// exits STATUS PROGRAM ARG...: runs it, and wants exactly that status.
	"exits": func(ts *testscript.TestScript, _ bool, args []string) {
		status := 0
		err := ts.Exec(args[1], args[2:]...)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			status, err = exit.ExitCode(), nil
		}
		ts.Check(err)
		if strconv.Itoa(status) != args[0] {
			ts.Fatalf("exit status %d, want %s", status, args[0])
		}
	},

	// repo FOLDER: makes it a repository with its files committed, and enters it.
	"repo": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.MkdirAll(ts.MkAbs(args[0]), 0o700))
		ts.Check(ts.Chdir(args[0]))
		ts.Check(ts.Exec("sh", "-c", "git init -q && git add -A && git commit -q --allow-empty -m Start"))
	},

	// gateway EXECUTOR [FLAG...]: adds the Connection "test", to the scripted model.
	"gateway": func(ts *testscript.TestScript, _ bool, args []string) {
		add := `printf '%s\n' "$KEY" | maia connection add test --gateway "$MODEL/v1" --key-stdin --executor "$@"`
		ts.Check(ts.Exec("sh", append([]string{"-c", add, "sh"}, args...)...))
	},

	// connect [NAME...]: adds the Connections of those agents, or of the one that $AGENT names.
	"connect": func(ts *testscript.TestScript, _ bool, names []string) {
		for _, agent := range rig.Agents() {
			if agent.Name == ts.Getenv("AGENT") || slices.Contains(names, agent.Name) {
				ts.Check(ts.Exec("sh", append([]string{"-c", `echo "$KEY" | maia "$@"`, "sh"}, agent.AddArguments(ts.Getenv("MODEL"))...)...))
			}
		}
	},

	// json PATH REGEXP: the value at that path in stdout, or in stderr when stdout is empty, matches as a whole.
	"json": func(ts *testscript.TestScript, negated bool, args []string) {
		value := lookUp(ts, args[0]).String()
		if regexp.MustCompile(`(?s)^(?:`+args[1]+`)$`).MatchString(value) == negated {
			ts.Fatalf("%s is %q; want a match of %q to be %t", args[0], value, args[1], !negated)
		}
	},

	// capture VARIABLE [PATH]: keeps the value at that path, or all of stdout.
	"capture": func(ts *testscript.TestScript, _ bool, args []string) {
		value := strings.TrimSpace(ts.ReadFile("stdout"))
		if len(args) > 1 {
			value = lookUp(ts, args[1]).String()
		}
		if value == "" {
			ts.Fatalf("there is nothing to capture")
		}
		ts.Setenv(args[0], value)
	},

	// await-hold NAME [COUNT]: waits until the model has reached that hold.
	"await-hold": func(ts *testscript.TestScript, _ bool, args []string) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		ts.Check(scriptedModel(ts).AwaitHold(ctx, args[0], number(ts, append(args, "1")[1])))
	},

	// release NAME: lets the model go on from that hold.
	"release": func(ts *testscript.TestScript, _ bool, args []string) { scriptedModel(ts).Release(args[0]) },

	// requests TEXT: prints, a line each, the model and body of each request whose prompt has the text.
	"requests": func(ts *testscript.TestScript, _ bool, args []string) {
		out := ts.Stdout()
		for _, request := range scriptedModel(ts).Requests() {
			if strings.Contains(request.Prompt, args[0]) {
				fmt.Fprintf(out, "request for %s: %s\n", request.Model, request.Body)
			}
		}
	},

	// requests-before TIME: prints how many requests the model had before that time.
	"requests-before": func(ts *testscript.TestScript, _ bool, args []string) {
		limit, err := time.Parse(time.RFC3339, args[0])
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), len(slices.DeleteFunc(scriptedModel(ts).Requests(), func(r model.Request) bool { return !r.At.Before(limit) })))
	},

	// post OPERATION BODY [HEADER:VALUE...]: a bare API request, with $TOKEN as its credential. BODY may be @FILE.
	"post": post,

	// kill-node: SIGKILL, to the PID that the Node reports.
	"kill-node": func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(ts.Exec("maia", "node", "status", "--json"))
		pid := int(lookUp(ts, "result.pid").Int())
		ts.Check(syscall.Kill(pid, syscall.SIGKILL))
		ts.Check(daemon.AwaitExit(context.Background(), pid))
	},

	// asked SESSION VARIABLE: waits until the Session needs a person, and keeps the ID of its newest request.
	"asked": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(ts.Exec("maia", "session", "wait", args[0], "--attention", "--timeout", patience.String()))
		ts.Check(ts.Exec("maia", "approval", "list", "--session", args[0], "--json"))
		newest := lookUp(ts, "result.items|@reverse|0")
		if newest.Get("state").Str != "waiting" {
			ts.Fatalf("no request waits")
		}
		ts.Setenv(args[1], newest.Get("id").Str)
	},

	// await-request TEXT: waits until the model has had a prompt with the text.
	"await-request": func(ts *testscript.TestScript, _ bool, args []string) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_, err := scriptedModel(ts).AwaitRequest(ctx, args[0])
		ts.Check(err)
	},

	// coordinator: sets $TOKEN to the coordinator's credential.
	"coordinator": func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Setenv("TOKEN", op.CoordinatorToken(strings.TrimSpace(ts.ReadFile(home.Dir(ts.Getenv("MAIA_HOME")).Token()))))
	},

	// settings JSON: writes the Node's config.jsonc.
	"settings": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(durable.WriteFile(filepath.Join(ts.Getenv("MAIA_HOME"), "config.jsonc"), []byte(args[0])))
	},

	// await-event TYPE: waits for such an event, past or future, and prints those up to it.
	"await-event": func(ts *testscript.TestScript, _ bool, args []string) {
		out := ts.Stdout()
		awaitRecord(ts, op.EventWatch, op.EventWatchInput{From: 1}, func(event op.Event) bool {
			fmt.Fprintf(out, "%s: %s\n", event.Type, event.Detail)
			return event.Type == args[0]
		})
	},

	// sql STATEMENTS: changes the database behind the Node's back.
	"sql": func(ts *testscript.TestScript, _ bool, args []string) {
		db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.Join(ts.Getenv("MAIA_HOME"), "state", "maia.sqlite")}).String())
		ts.Check(err)
		_, err = db.Exec(args[0])
		ts.Check(errors.Join(err, db.Close()))
	},

	// small-disk MEBIBYTES: puts the Node's home on a file system of that size.
	"small-disk": func(ts *testscript.TestScript, _ bool, args []string) {
		dir := ts.Getenv("MAIA_HOME")
		ts.Check(os.MkdirAll(dir, 0o700))
		ts.Check(ts.Exec("mount", "-t", "tmpfs", "-o", "size="+args[0]+"m", "maia-test", dir))
		ts.Defer(func() { ts.Check(errors.Join(ts.Exec("maia", "node", "stop", "--now"), ts.Exec("umount", "-l", dir))) })
	},

	// processes: prints what runs from, or in, the Node's home.
	"processes": func(ts *testscript.TestScript, _ bool, _ []string) {
		out := ts.Stdout()
		for _, arguments := range rig.ProcessesUnder(ts.Getenv("MAIA_HOME")) {
			fmt.Fprintln(out, arguments)
		}
	},

	// holders TEXT: prints the mode and name of each file in the Node's home that holds the text.
	"holders": holders,
}

// awaitRecord follows a stream as the operator, until the record that is wanted.
func awaitRecord[In, Out any](ts *testscript.TestScript, o op.Op[In, Out], in In, wanted func(Out) bool) {
	c, err := client.Open(home.Dir(ts.Getenv("MAIA_HOME")))
	ts.Check(err)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for record, err := range c.Stream(ctx, o, in) {
		if ts.Check(err); wanted(record) {
			return
		}
	}
	ts.Fatalf("the stream ended")
}

func scriptedModel(ts *testscript.TestScript) *model.Server {
	return ts.Value(modelKey{}).(*model.Server)
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func lookUp(ts *testscript.TestScript, path string) gjson.Result {
	text := cmp.Or(ts.ReadFile("stdout"), ts.ReadFile("stderr"))
	if !gjson.Valid(text) {
		ts.Fatalf("the output is not JSON")
	}
	return gjson.Get(text, path)
}

func post(ts *testscript.TestScript, _ bool, args []string) {
	body := args[1]
	if file, isFile := strings.CutPrefix(body, "@"); isFile {
		body = ts.ReadFile(file)
	}
	request, err := http.NewRequest(http.MethodPost, "http://maia/v1/"+args[0], strings.NewReader(body))
	ts.Check(err)
	if token := ts.Getenv("TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for _, header := range args[2:] {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, value)
	}
	request.Header.Set("Expect", "100-continue") // so that a refusal is read, and not a broken pipe
	transport := &http.Transport{
		DisableKeepAlives: true, ExpectContinueTimeout: patience,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return socket.Dial(ctx, home.Dir(ts.Getenv("MAIA_HOME")).Socket())
		},
	}
	response, err := transport.RoundTrip(request)
	ts.Check(err)
	defer response.Body.Close()
	fmt.Fprintln(ts.Stderr(), response.Status)
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}

func holders(ts *testscript.TestScript, _ bool, args []string) {
	root, out := ts.Getenv("MAIA_HOME"), ts.Stdout()
	ts.Check(fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "pins" {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return nil // a running agent's files come and go
		}
		content, _ := os.ReadFile(filepath.Join(root, name))
		if info, err := entry.Info(); err == nil && bytes.Contains(content, []byte(args[0])) {
			fmt.Fprintln(out, info.Mode(), name)
		}
		return nil
	}))
}
