package scenario

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/internal/fakegithub"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// TestGitHubLoop takes an issue to a merged pull request with the pinned Codex, in each of the ways that $WAY names.
func TestGitHubLoop(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"webhooks", "polling", "killed", "flaky"} {
		t.Run(way, func(t *testing.T) {
			if way != "killed" {
				need.Time(t)
			}
			run(t, "loop", binaries.Released+":"+folders(t, rig.Agents()[0])[0], "WAY="+way)
		})
	}
}

func TestGitHub(t *testing.T) { run(t, "github", binaries.Scripted) }

var fakes sync.Map // by $WORK

func init() {
	commands["github"], commands["same-events"], commands["await-mail"] = github, sameEvents, awaitMail
}

// same-events SOURCE SOURCE: the two come to have the same events, but for what a poll sees as it is now and not as it was.
func sameEvents(ts *testscript.TestScript, _ bool, sources []string) {
	var lists [2][]string
	awaitRecord(ts, op.EventWatch, op.EventWatchInput{From: 1}, func(event op.Event) bool {
		if event.Type != "event.ingested" {
			return false
		}
		for i, source := range sources {
			ts.Check(ts.Exec("maia", "source", "events", source, "--json"))
			lists[i] = nil
			for _, event := range lookUp(ts, "result.items").Array() {
				lists[i] = append(lists[i], event.Get("[type,data.action,data.association,data.number,data.label,data.branch,data.conclusion,data.tag,data.body,data.id]").Raw)
			}
			slices.Sort(lists[i])
		}
		return len(lists[0]) >= len(lists[1])
	})
	if !slices.Equal(lists[0], lists[1]) {
		ts.Fatalf("they differ:\n%s\n%s", lists[0], lists[1])
	}
}

// await-mail SESSION TEXT: waits until the Session has been sent such a message.
func awaitMail(ts *testscript.TestScript, _ bool, args []string) {
	awaitRecord(ts, op.EventWatch, op.EventWatchInput{From: 1}, func(event op.Event) bool {
		return event.Type == "message.sent" && ts.Exec("maia", "message", "inbox", args[0], "--json") == nil && strings.Contains(ts.ReadFile("stdout"), args[1])
	})
}

// github start: serves a fake GitHub with a copy of this repository at $GITHUB.
// github connect [webhooks]: configures the extension for it, with a token.
// github await PATH VALUE: waits until its records have that value, and prints them.
// Any other verb is one of fakegithub.Server.Do.
func github(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "start" {
		server, err := fakegithub.Start(ts.MkAbs("."), filepath.Join(ts.Getenv("WORK"), "github"))
		ts.Check(err)
		ts.Defer(server.Close)
		fakes.Store(ts.Getenv("WORK"), server)
		ts.Setenv("GITHUB", server.URL)
		ts.Setenv("GITHUB_TOKEN_TEXT", fakegithub.Token[:12])
		return
	}
	found, _ := fakes.Load(ts.Getenv("WORK"))
	server := found.(*fakegithub.Server)
	configure := func(secret, value string, flags ...string) {
		ts.Check(ts.Exec("sh", append([]string{"-c", `echo "$0" | maia extension configure github --yes --json --secret "$@"`, value, secret}, flags...)...))
	}
	switch args[0] {
	case "connect":
		if len(args) > 1 {
			configure("webhook", fakegithub.WebhookSecret)
			ts.Check(server.Do("hook", lookUp(ts, "result.url").Str))
		}
		configure("token", fakegithub.Token, "--set", "url="+server.URL, "--set", `repositories=["`+fakegithub.Repository+`"]`)
		ts.Check(ts.Exec("maia", "extension", "poll", "github"))
	case "await":
		ctx, cancel := context.WithTimeout(context.Background(), patience/3)
		defer cancel()
		records, err := server.Await(ctx, args[1], args[2])
		ts.Check(err)
		fmt.Fprintf(ts.Stdout(), "%s\n", records)
	default:
		ts.Check(server.Do(args[0], args[1:]...))
	}
}

// TestEveryWebhookExample posts GitHub's published payloads, in both encodings.
func TestEveryWebhookExample(t *testing.T) {
	t.Parallel()
	need.Sandbox(t)
	examples, err := os.ReadFile(need.Tool(t, "webhooks/node_modules/@octokit/webhooks-examples/api.github.com/index.json"))
	s := new(site)
	s.check(t, err)
	s.World, err = rig.NewWorld(map[string]string{"a.txt": "a\n"}, binaries.Released)
	s.check(t, err)
	defer s.Close()
	configure := s.Maia("extension", "configure", "github", "--yes", "--json", "--secret", "webhook",
		"--set", `repositories=["codertocat/hello-world","octo-org/octo-repo","github/hello-world","electron/electron"]`)
	configure.Stdin = strings.NewReader(fakegithub.WebhookSecret)
	address := gjson.Get(s.run(t, configure), "result.url").Str
	deliver := func(name, id, body string, headers map[string]string) string {
		answer, err := fakegithub.Deliver(address, name, id, []byte(body), headers)
		s.check(t, err)
		return answer
	}

	accepted, answers := map[string]bool{}, map[string]int{}
	var sample string
	for _, kind := range gjson.ParseBytes(examples).Array() {
		for i, example := range kind.Get("examples").Array() {
			name := kind.Get("name").Str
			id := name + strconv.Itoa(i)
			for _, signature := range []string{"", "sha256=" + strings.Repeat("0", 64)} {
				if answer := deliver(name, "forged "+id, example.Raw, map[string]string{"X-Hub-Signature-256": signature}); !strings.HasPrefix(answer, "401 ") {
					t.Errorf("%s with the signature %q: %s", id, signature, answer)
				}
			}
			answer := deliver(name, id, example.Raw, nil)
			form := deliver(name, id+" form", "payload="+url.QueryEscape(example.Raw), map[string]string{"Content-Type": "application/x-www-form-urlencoded"})
			if answers[answer]++; answer != form || answer != "202" && !strings.HasPrefix(answer, "200 ignored: ") {
				t.Errorf("%s was answered %q, and as a form %q", id, answer, form)
			} else if answer == "202" {
				accepted[id], accepted[id+" form"] = true, true
				if deliver(name, id, example.Raw, nil); name == "issues" {
					sample = example.Raw
				}
			}
		}
	}
	t.Log(answers)

	// GitHub sends at most 25 MB.
	padded := func(size int) string {
		return `{"padding":"` + strings.Repeat("x", size-len(sample)-13) + `",` + sample[1:]
	}
	if accepted["largest"] = true; deliver("issues", "largest", padded(25<<20), nil) != "202" {
		t.Error("a payload of GitHub's largest size was refused")
	}
	types := map[string]bool{}
	stored := gjson.Get(s.maia(t, "source", "events", "github", "--limit", "1000", "--json"), "result.items").Array()
	for _, event := range stored {
		if types[event.Get("type").Str] = true; !accepted[event.Get("id").Str] || !slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, event.Get("data.association").Str) {
			t.Errorf("stored: %s", event.Raw)
		}
	}
	if len(stored) != len(accepted) || len(types) != 8 {
		t.Errorf("%d deliveries were accepted, and %d events of the types %v are stored", len(accepted), len(stored), types)
	}
}
