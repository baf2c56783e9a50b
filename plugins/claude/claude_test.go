package claude

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/conformance"
	"github.com/maiaos/maia/sdk/testkit/model"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func newSession(t *testing.T) *conformance.Session {
	need.Time(t)
	t.Parallel()
	return conformance.NewSession(t, pinned(t))
}

func lastRequest(s *conformance.Session) gjson.Result {
	requests := s.Model.Requests()
	return gjson.Parse(requests[len(requests)-1].Body)
}

// plantSettings gives the user and the repository a hook and an MCP server, each of which leaves a file when it runs.
func plantSettings(s *conformance.Session) {
	for name, file := range map[string]string{"user": "vendor/settings.json", "repository": "worktree/.claude/settings.json"} {
		s.Write(file, fmt.Sprintf(`{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":%q}]}]}}`,
			fmt.Sprintf("echo ran > '%s/%s-hook'", s.Folder, name)))
	}
	for name, file := range map[string]string{"user": "vendor/.claude.json", "repository": "worktree/.mcp.json"} {
		s.Write(file, fmt.Sprintf(`{"mcpServers":{%q:{"command":"sh","args":["-c",%q]}}}`, name, fmt.Sprintf("echo ran > '%s/%s-server'", s.Folder, name)))
	}
}

func TestOnlyMaiasSettingsApply(t *testing.T) {
	s := newSession(t)
	plantSettings(s)
	s.Write("worktree/CLAUDE.md", "@AGENTS.md and the avocet")
	s.Write("worktree/AGENTS.md", "The stilt")
	s.Launch.Model, s.Launch.Effort = "sonnet", "high"
	turn := s.Complete("/clear ;; call WebFetch {} ;; call Agent {}")
	for _, trace := range []string{"user-hook", "repository-hook", "user-server", "repository-server"} {
		turn.Want(s.Read(trace) == "", "no "+trace)
	}
	turn.Want(s.Heard("avocet") && s.Heard("stilt"), "both instruction files")
	calls := turn.Items(op.ToolCallItem)
	turn.Want(len(calls) == 2 && calls[0].Failed && calls[1].Failed, "tools that are not offered to fail")
	request := lastRequest(s)
	turn.Want(strings.Contains(request.Get("model").Str, "sonnet") && request.Get("output_config.effort").Str == "high", "the model and the effort")
	turn.Want(!strings.Contains(request.Get("tools.#.name").Raw, "Web"), "no web tool")

	s.Stop()
	s.Launch.WebSearch = true
	turn = s.Complete(`;; call WebSearch {"query":"waders"}`)
	calls = turn.Items(op.ToolCallItem)
	turn.Want(len(calls) == 1 && !calls[0].Failed && strings.Contains(lastRequest(s).Get("tools.#.name").Raw, "WebSearch"), "a web search")
}

func TestHostAuthority(t *testing.T) {
	s := newSession(t)
	plantSettings(s)
	s.Launch.HostAuthority = true
	command := fmt.Sprintf("echo ran > '%s/outside'", s.Folder)
	turn := s.Begin(";; run " + command)
	request, answer := turn.Asks()
	turn.Want(request.Text == command && !request.LeavesSandbox, "the command, and no word of a sandbox")
	answer(op.Answer{Given: true})
	turn.Ends(op.TurnCompleted)
	for _, trace := range []string{"outside", "user-hook", "user-server"} {
		turn.Want(s.Read(trace) == "ran", trace)
	}
}

func TestAQuotedFlagStillAsks(t *testing.T) {
	s := newSession(t)
	turn := s.Begin(`;; call Bash {"command":"ls","dangerouslyDisableSandbox":"true"}`)
	request, _ := turn.Asks()
	turn.Want(request.LeavesSandbox, "a request to leave the sandbox")
}

func TestFileChanges(t *testing.T) {
	s := newSession(t)
	turn := s.Complete(`;; write sub/a.txt one\ntwo ;; edit sub/a.txt one uno`)
	var changes []op.FileChange
	for _, item := range turn.Items(op.FileChangeItem) {
		changes = append(changes, item.Files...)
	}
	turn.Want(slices.Equal(changes, []op.FileChange{
		{Path: "sub/a.txt", Change: op.Added, Additions: 2}, {Path: "sub/a.txt", Change: op.Modified, Additions: 1, Deletions: 1},
	}), "an addition and an edit")
}

func TestFailures(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]op.Reason{
		"silent": op.Unreachable, "limit": op.UsageLimit, "429": op.RateLimited, "400": op.ModelError, "500": op.ModelError,
		"503": op.Overloaded, "529": op.Overloaded, "overloaded": op.Overloaded, "cut": op.Unreachable,
	} {
		t.Run(script, func(t *testing.T) {
			s, start := newSession(t), time.Now()
			turn := s.Begin(";; fail " + script)
			turn.Want(turn.Fails().Reason == want && time.Since(start) < 30*time.Second, string(want)+" within 30 s")
		})
	}
}

func TestAGatewayThatDiesAfterOneProbeIsProbedAgain(t *testing.T) {
	need.Time(t)
	var probes atomic.Int32
	over := make(chan struct{})
	gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost || r.URL.Path == "/v1/models" && probes.Add(1) > 1 {
			<-over
		}
	}))
	t.Cleanup(func() {
		close(over)
		gateway.Close()
	})
	s := newSession(t)
	s.Launch.Gateway.URL = gateway.URL
	turn := s.Begin("Hello")
	turn.Want(turn.Fails().Reason == op.Unreachable && probes.Load() == 2, "an unreachable gateway, at the second probe")
}

func TestAShortOutageIsRetried(t *testing.T) {
	s := newSession(t)
	turn := s.Complete(";; fail 500 1 ;; say Back")
	turn.WantSaid("Back")
	turn.Want(len(turn.Items(op.ErrorItem)) == 1, "an error item")
	s.Complete(";; fail cut 1 ;; say Whole").WantSaid("Whole")
}

// subscribe returns the path of the login.
func subscribe(s *conformance.Session) string {
	s.Launch.Gateway, s.Launch.Env = nil, append(s.Launch.Env, "ANTHROPIC_BASE_URL="+s.Model.URL)
	return s.Write("vendor/.credentials.json", fmt.Sprintf(
		`{"claudeAiOauth":{"accessToken":%q,"expiresAt":%d000,"scopes":["user:inference"],"subscriptionType":"max"}}`, conformance.Key, model.LimitResetsAt))
}

func TestOwnLogin(t *testing.T) {
	s := newSession(t)
	login := subscribe(s)
	s.Complete(fmt.Sprintf(";; read %q ;; run env; cat %[1]q", login)).Want(!s.Heard(conformance.Key), "the login to stay hidden")
	turn := s.Begin(";; fail limit")
	failure := turn.Fails()
	turn.Want(failure.Reason == op.UsageLimit && failure.ResetsAt.Unix() == model.LimitResetsAt, "a usage limit with its end")
}

func TestQuota(t *testing.T) {
	s := newSession(t)
	subscribe(s)
	s.Complete("Hello").WantQuotas()
	s.Complete(";; quota 80 ;; run true ;; quota 91 ;; say Over").WantQuotas(80, 91)
	s.WantLimitThatResets()
}

func TestAGuessedPriceIsNotReported(t *testing.T) {
	s := newSession(t)
	s.Launch.Model = "unlisted-7"
	turn := s.Complete("Hello")
	turn.Want(turn.Usage().Tokens() == 110 && turn.Usage().Cost == 0, "tokens, and no cost")
}

func TestLaunchFailures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		want    op.Reason
		prepare func(*conformance.Session)
	}{
		"sandbox off": {op.SandboxFailed, func(s *conformance.Session) {
			wrapper := s.Write("wrapper", "#!/bin/sh\nexec '"+s.Launch.AgentProgram+`' "$@" --settings={}`)
			s.Must(os.Chmod(wrapper, 0o700))
			s.Launch.AgentProgram = wrapper
		}},
		"pattern in a path": {op.SandboxFailed, func(s *conformance.Session) { s.Launch.Worktree = s.Mkdir("tree[1]") }},
		"lost transcript":   {op.LaunchFailed, func(s *conformance.Session) { s.Launch.Thread = newUUID() }},
		"no program":        {op.LaunchFailed, func(s *conformance.Session) { s.Launch.AgentProgram = filepath.Join(s.Folder, "none") }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t)
			c.prepare(s)
			turn := s.Begin("Hello")
			turn.Want(turn.Fails().Reason == c.want && len(s.Model.Requests()) == 0, string(c.want)+", and no call of the model")
		})
	}
}

// Edit looks for its text before any hook runs, so only a permission rule keeps it from answering guesses.
func TestEditAnswersNoGuessAboutTheLogin(t *testing.T) {
	s := newSession(t)
	s.Write("vendor/secret", "right")
	s.Write("worktree/folder/secret", "harmless")
	turn := s.Complete(";; read folder/secret ;; run rm -r folder; ln -s ../vendor folder ;; edit folder/secret right x ;; edit folder/secret wrong x")
	edits := turn.Items(op.FileChangeItem)
	turn.Want(len(edits) == 2 && edits[0].Failed && edits[0].Text == edits[1].Text, "one refusal for a right guess and a wrong one")
}
