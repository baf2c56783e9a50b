package cli

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	urfave "github.com/urfave/cli/v3"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// maia runs a command line that must not need a Node, and checks that it made no home for one.
func maia(t *testing.T, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	home := filepath.Join(t.TempDir(), "home")
	t.Setenv("MAIA_HOME", home)
	var out, errs strings.Builder
	inv := &invocation{stdin: input{Reader: strings.NewReader(stdin)}, out: screen.New(&out), err: screen.New(&errs)}
	status = inv.execute(t.Context(), args)
	if _, err := os.Stat(home); err == nil {
		t.Fatalf("maia %q started a Node", args)
	}
	return out.String(), errs.String(), status
}

// bound returns, as JSON, the input that a command's arguments stand for.
func bound(t *testing.T, name, stdin string, args ...string) string {
	t.Helper()
	var encoded []byte
	c := find(Commands(), name)
	c.run = func(_ context.Context, _ *invocation, input reflect.Value) (err error) {
		encoded, err = wire.Marshal(input.Interface())
		return err
	}
	inv := &invocation{stdin: input{Reader: strings.NewReader(stdin)}}
	root := &urfave.Command{Commands: []*urfave.Command{inv.leaf("it", c)}, HideHelp: true}
	if err := root.Run(t.Context(), append([]string{"maia", "it"}, args...)); err != nil {
		t.Fatalf("%s %q: %v", name, args, err)
	}
	return string(encoded)
}

func TestBinding(t *testing.T) {
	t.Setenv("PATH", "/bin")
	for _, name := range slices.Concat(op.UserVariables, op.SourceVariables) {
		t.Setenv(name, "")
	}
	t.Chdir("/")
	for _, c := range []struct {
		name, stdin string
		args        []string
		want        string
	}{
		{"run", "", []string{"fix", "--read-only", "a,b"}, `{"project":"/","prompt":"fix a,b","read_only":true,"shell":["PATH=/bin"]}`},
		{"run", "", []string{"--project", "shop", "--", "--json", "help"}, `{"project":"shop","prompt":"--json help","shell":["PATH=/bin"]}`},
		{"session.create", "unread", []string{"--project", "a/b"}, `{"project":"/a/b","shell":["PATH=/bin"]}`},
		{"session.send", "\ufeffone\ntwo\r\n", []string{"3fa8"}, `{"session":"3fa8","prompt":"one\ntwo"}`},
		{"session.resume", "go on\n", []string{"3fa8", "-"}, `{"session":"3fa8","prompt":"go on"}`},
		{"session.list", "", []string{"--project", ".", "--limit=5"}, `{"project":"/","limit":5}`},
		{"project.add", "", []string{"shop"}, `{"path":"/shop"}`},
		{"project.show", "", []string{"shop"}, `{"project":"shop"}`},
		{"connection.update", "\ufeff sk-1\r\n", []string{"work", "--key-stdin"}, `{"connection":"work","key":"sk-1"}`},
	} {
		if got := bound(t, c.name, c.stdin, c.args...); got != c.want {
			t.Errorf("%s %q\n got %s\nwant %s", c.name, c.args, got, c.want)
		}
	}
}

func TestRefusalsNeedNoNode(t *testing.T) {
	for _, c := range []struct {
		line, stdin string
		status      int
		want        string
	}{
		{"sesion list --all", "", 64, "did you mean `maia session`?"},
		{"session lsit", "", 64, "did you mean `maia session list`?"},
		{"merge", "", 64, "did you mean `maia session merge`?"},
		{"node explode", "", 64, "start, status, stop"},
		{"run --modl x y", "", 64, "did you mean --model?"},
		{"run --model", "", 64, "--model needs a value"},
		{"run --nope --json", "", 64, `{"ok":false,"error":{"code":"usage"`},
		{"session show", "", 64, "needs SESSION"},
		{"session show a b", "", 64, `unexpected argument "b"`},
		{"session list --limit many", "", 64, "a whole number"},
		{"connection add work", "", 64, "needs --executor"},
		{"connection update work --key=sk-secret", "", 64, "did you mean --key-stdin?"},
		{"connection update work --key-stdin sk-secret", "", 64, "never from an argument"},
		{"connection update work --key-stdin", "\n", 65, "holds no key"},
		{"session merge 3fa8", "", 64, "--yes"},
		{"session merge 3fa8 --confirm-stdin", "{}", 65, "no preview"},
		{"call session.lst", "", 64, "did you mean session.list?"},
		{"call hold.everything", "", 64, `are: hold.add, hold.list, hold.release"`},
		{"call nothing", "", 64, `"hint":"name a noun and a verb`},
		{"call project.add {", "", 65, "not valid JSON"},
		{"call project.add --dry-run {}", "", 64, "no preview"},
		{"run --effort huge x", "", 65, "one of none, minimal"},
		{"run", " \n", 65, "the prompt is empty"},
		{"run", strings.Repeat("é", op.MaxRequestBytes), 65, "limit of 1 MiB"},
		{"run --from-file - x", "", 64, "not both"},
		{"run --from-file -", "ok\n\ncaf\xe9\n", 65, "line 3 of standard input"},
		{"run --from-file -", "\xff\xfea\x00", 65, "UTF-16"},
		{"run --from-file -", "```text\nok\n```\n", 65, "line 1 of standard input is a code fence"},
		{"run --from-file -", "\r\n", 65, "no tasks"},
		{"--json session list", "", 69, `"code":"no_node"`},
	} {
		stdout, stderr, status := maia(t, c.stdin, strings.Fields(c.line)...)
		if status != c.status || !strings.Contains(stderr, c.want) || stdout != "" || strings.Contains(stderr, "sk-secret") {
			t.Errorf("maia %s: exit %d, %q, %q; want exit %d and %q", c.line, status, stdout, stderr, c.status, c.want)
		}
	}
}

func TestEveryCommandHasHelpAndSchemas(t *testing.T) {
	commands := Commands()
	for _, spec := range op.All() {
		if find(commands, spec.Name) == nil && !spec.OnlyCallers {
			t.Errorf("%s has no command", spec.Name)
		}
	}
	for _, c := range commands {
		words := strings.Fields(c.Words())
		if help, _, status := maia(t, "", append(words, "-h")...); status != 0 || !strings.Contains(help, "Example:\n  "+c.Example) {
			t.Errorf("help for %s: exit %d\n%s", c.Name, status, help)
		}
		_, example, found := strings.Cut(c.Example, "maia "+c.Words())
		for word := range strings.FieldsSeq(example) {
			known := func(flag Flag) bool { return word == "--"+flag.Name }
			found = found && (!strings.HasPrefix(word, "--") || slices.ContainsFunc(append(c.Flags(), GlobalFlags()...), known))
		}
		if !found {
			t.Errorf("the example of %s does not fit it: %s", c.Name, c.Example)
		}
		document, stderr, _ := maia(t, "", append([]string{"--schema"}, words...)...)
		if both, err := wire.Unmarshal[schemas]([]byte(document)); err != nil || both.Input.Type != "object" || both.Output.Type != "object" {
			t.Errorf("schemas of %s: %v %s", c.Name, err, stderr)
		}
	}
}

func TestHelpLeadsWithWhatAPersonUses(t *testing.T) {
	commands := Commands()
	for _, name := range plumbing {
		if find(commands, name) == nil {
			t.Errorf("the plumbing %s is no command", name)
		}
	}
	for _, noun := range append(wordsForPeople(commands, ""), "") {
		if find(commands, noun) != nil {
			continue
		} else if noun != "" && nouns[noun] == "" {
			t.Errorf("the noun %s has no summary", noun)
		}
		var listed []string
		for _, topic := range topicsOf(commands, noun) {
			listed = append(listed, strings.Fields(topic.words)...)
		}
		if want := wordsForPeople(commands, noun); !slices.Equal(slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(want))) {
			t.Errorf("the help of %q lists %v, want each of %v once", noun, listed, want)
		}
	}
	help, _, _ := maia(t, "", "session", "--help")
	if !strings.Contains(help, "merge:\n  list ") || strings.Contains(help, "  await") || !strings.Contains(help, "For programs: await, ") {
		t.Errorf("the help of session:\n%s", help)
	}
}

func TestTaskFiles(t *testing.T) {
	want := []taskLine{{number: 1, prompt: "one"}, {number: 3, prompt: "# two, 二"}}
	for _, text := range []string{"one\n\n# two, 二", "\ufeffone\r\n \t\r\n# two, 二 \r\n\r\n", "one\r\r\ufeff# two, 二\r"} {
		if got, err := parseTasks(text, "tasks"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"se":                         "setup\nsession\n",
		"--json node st":             "start\nstatus\nstop\n",
		"run fix --re":               "--read-only\n",
		"run --effort m":             "minimal\nmedium\nmax\n",
		"call --command-id x node.s": "node.status\nnode.stop\n",
		"session st":                 "stop\n",
		"completion ":                "bash\nzsh\nfish\n",
		"run --yes -- fix --":        "",
		"session archive --yes ":     "",
	} {
		if got, _, status := maia(t, "", append([]string{completeArg}, strings.Split(line, " ")...)...); got != want || status != 0 {
			t.Errorf("%q: got %q and exit %d, want %q", line, got, status, want)
		}
	}
}
