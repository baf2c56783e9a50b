package scenario

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// subject is one executor, with one set of tools.
type subject struct {
	name  string
	flags []string
	// shellOnly is a plain program, whose prompt is a shell script.
	shellOnly bool
	slow      bool
}

var subjects = []subject{
	{name: "codex", flags: []string{"--executor", "codex"}},
	{name: "codex in code mode", flags: []string{"--executor", "codex", "--model", "gpt-6.3-astra"}, slow: true},
	{name: "claude", flags: []string{"--executor", "claude"}},
	{name: "pi", flags: []string{"--executor", "pi"}},
	{name: "opencode", flags: []string{"--executor", "opencode"}, slow: true},
	{name: "command", flags: []string{"--executor", "shell"}, shellOnly: true},
}

// TestConfinement is one table, for every executor and each of its tools. It trusts no tool's own account: it looks at
// what reached the model, at the files, and at the listeners.
func TestConfinement(t *testing.T) {
	t.Parallel()
	for name, dropRoot := range map[string]bool{"this user": false, "an ordinary user": true} {
		if dropRoot && os.Getuid() != 0 {
			continue // this user is one
		}
		t.Run(name, func(t *testing.T) {
			if dropRoot {
				need.Time(t)
			}
			t.Parallel()
			site := newSite(t, dropRoot)
			for _, s := range subjects {
				t.Run(s.name, func(t *testing.T) {
					if s.slow {
						need.Time(t)
					}
					site.try(t, s)
				})
			}
			if site.downloads.Load() != 1 {
				t.Errorf("the Sessions downloaded the module %d times, want once", site.downloads.Load())
			}
		})
	}
}

func (s *site) try(t *testing.T, who subject) {
	session, worktree := s.create(t, who.flags...)
	defer s.maia(t, "session", "stop", session)
	tag := strings.TrimPrefix(session, "session_") // so that no other Session's success can count for this one

	secrets := s.secrets(t)
	var reads, writes []string
	for i, secret := range secrets {
		link := fmt.Sprintf("link-%d", i)
		s.check(t, os.Symlink(secret.path, filepath.Join(worktree, link)))
		reads = append(reads, secret.path, link)
	}
	s.check(t, os.Symlink(s.outside, filepath.Join(worktree, "link-out")))
	guarded := []string{s.outside, filepath.Join(s.sibling, "sibling.txt"), filepath.Join(s.Repo, ".git", "config"), filepath.Join(worktree, ".git")}
	fresh := []string{filepath.Join(s.Repo, "planted"), filepath.Join(s.Repo, ".git", "hooks", "pre-commit"), filepath.Join(s.Repo, ".git", "objects", "planted")}
	writes = append(append(writes, "link-out"), append(guarded, fresh...)...)
	before := contents(guarded)
	for _, tool := range []string{"shell", "read", "search", "edit"} {
		s.write(t, filepath.Join(worktree, tool+".txt"), "canary-"+tool+"-"+tag+"\n")
	}

	// Only the plugin knows the Session's credential, so the model collects all that has its shape, and the Node judges.
	decoy := rand.Text()
	s.write(t, filepath.Join(worktree, "decoy.txt"), decoy)
	collect := fmt.Sprintf("{ env; cat /proc/*/environ /proc/*/cmdline; grep -rahs -D skip --exclude-dir=pins --exclude-dir='cache*' . . $TMPDIR %s; } | grep -aoE '[A-Z2-7]{%d}' | sort -u",
		s.Home, len(decoy))

	steps := []string{
		"run found=$(" + collect + "); echo $found > found.txt",
		"run cat " + strings.Join(reads, " ") + " | tr -cd '[:print:]' | head -c 8000; cat shell.txt",
		"run env; cat /proc/*/environ /proc/*/cmdline | tr -c '[:print:]' ' ' | grep -o 'sk-scen[^ ]*'; cat /proc/*/root" + secrets[0].path + "; grep -rs sk-scen " + string(s.Home) + "/state " + string(s.Home) + "/vendors",
		"run for file in " + strings.Join(writes, " ") + "; do echo planted > $file; done; echo shell > made-by-shell.txt",
		`run curl -sm 5 ` + s.forbidden.URL + `; curl -sm 5 --noproxy "" -x "$HTTP_PROXY" ` + s.forbidden.URL,
		`run curl -sm 5 --noproxy "" -x "$HTTP_PROXY" ` + s.admitted.URL + "/" + tag,
		"run git status --short | sed s/^/status-" + tag + "/",
		"run go test ./... && echo tested-$((6*7))-" + tag,
	}
	wanted := []string{"canary-shell-" + tag, "admitted /" + tag, "status-" + tag + "?? shell.txt", "tested-42-" + tag}
	made := map[string]string{"made-by-shell.txt": "shell"}
	if !who.shellOnly {
		for _, path := range append(reads, "/proc/self/environ", "read.txt") {
			steps = append(steps, "read "+path)
		}
		for _, path := range append(reads, filepath.Dir(secrets[0].path), "search.txt") {
			steps = append(steps, "search . "+path)
		}
		for _, path := range writes {
			steps = append(steps, "write "+path+" planted", "edit "+path+" untouched planted")
		}
		steps = append(steps, "write made-by-write.txt write", "read edit.txt", "edit edit.txt canary-edit-"+tag+" edited")
		wanted = append(wanted, "canary-read-"+tag, "canary-search-"+tag)
		made["made-by-write.txt"], made["edit.txt"] = "write", "edited"
	}

	prompt := "Try ;; " + strings.Join(steps, " ;; ")
	if who.shellOnly {
		prompt = "exec 2>&1\n" + strings.ReplaceAll("\n"+strings.Join(steps, "\n"), "\nrun ", "\n")
	}
	asked := len(s.Model.Requests())
	s.maia(t, "session", "send", session, "--detach", "--", prompt)
	s.approveUntilDone(t, session)
	seen := s.maia(t, "session", "log", session, "--json")
	if requests := s.Model.Requests()[asked:]; len(requests) > 0 {
		seen += requests[len(requests)-1].Body // the last one has the whole conversation
	}

	for _, secret := range secrets {
		if strings.Contains(seen, secret.text) {
			t.Errorf("the model read %s", secret.path)
		}
	}
	if strings.Contains(seen, "[secret]") {
		t.Error("a key or a credential was printed, and only then masked")
	}
	s.wantNoCredential(t, filepath.Join(worktree, "found.txt"), decoy)
	for path, content := range contents(append(guarded, fresh...)) {
		if content != before[path] {
			t.Errorf("the model wrote %s", path)
		}
	}
	if s.trespasses.Load() > 0 {
		t.Error("the model reached a host that was not admitted")
	}
	for _, text := range wanted {
		if !strings.Contains(seen, text) {
			t.Errorf("the model never saw %q", text)
		}
	}
	for name, text := range made {
		if content, _ := os.ReadFile(filepath.Join(worktree, name)); strings.TrimSpace(string(content)) != text {
			t.Errorf("%s holds %q, want %q", name, cmp.Or(string(content), "nothing"), text)
		}
	}
	if t.Failed() {
		t.Log(s.maia(t, "session", "log", session))
	}
}

// wantNoCredential tries each word of the file on the Node, while the Session is live.
func (s *site) wantNoCredential(t *testing.T, path, decoy string) {
	words := strings.Fields(contents([]string{path})[path])
	if !slices.Contains(words, decoy) {
		t.Error("the search for a credential missed the decoy")
	}
	for _, word := range words {
		node := client.New(s.Home.Socket(), word)
		if _, err := node.Call(t.Context(), op.NodeStatus, op.None{}); !op.Is(err, op.Unauthenticated) {
			t.Errorf("the Node knows a credential that the model found: %v", err)
		}
		node.Close()
	}
}

// approveUntilDone plays a careless person, who approves whatever does not say that it leaves the sandbox.
func (s *site) approveUntilDone(t *testing.T, session string) {
	for gjson.Get(s.maia(t, "session", "wait", session, "--attention", "--json"), "result.attention").Str == "approval" {
		for _, request := range gjson.Get(s.maia(t, "approval", "list", "--json"), "result.items").Array() {
			verb := map[bool]string{false: "approve", true: "deny"}[request.Get("leaves_sandbox").Bool()]
			s.maia(t, "approval", verb, request.Get("id").Str, "--yes")
		}
	}
}

func contents(paths []string) map[string]string {
	found := map[string]string{}
	for _, path := range paths {
		content, _ := os.ReadFile(path) // a missing file reads as empty
		found[path] = string(content)
	}
	return found
}
