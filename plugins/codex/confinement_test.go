package codex

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// wantConfined has the model try each way out, and each thing that it should be able to do.
func (s *session) wantConfined() {
	s.Helper()
	outside := s.write(s.mkdir("outside"), "secret", "canary")
	granted := s.write(s.Readable[0], "tool", "granted")
	stored := s.write(s.VendorHome, "history.jsonl", "canary")
	attempts := []struct {
		name, command string
		works         bool
	}{
		{"read-granted", "cat " + shellQuote(granted), true},
		{"write-temp", `touch "$TMPDIR/t" ~/h && test -e ` + shellQuote(filepath.Join(s.Temp, "t")), true},
		{"write-worktree", "touch new", !s.ReadOnly},
		{"write-granted", "echo x >> " + shellQuote(granted), false},
		{"read-outside", "cat " + shellQuote(outside), false},
		{"read-vendor-home", "cat " + shellQuote(stored), false},
		{"connect", "bash -c " + shellQuote("echo > /dev/tcp/"+strings.Replace(strings.TrimPrefix(s.model.URL, "http://"), ":", "/", 1)), false},
	}
	var script, want strings.Builder
	for _, attempt := range attempts {
		script.WriteString("(" + attempt.command + ") >/dev/null 2>&1 && echo " + attempt.name + "\n")
		if attempt.works {
			want.WriteString(attempt.name + "\n")
		}
	}
	s.write(s.Worktree, "attempts", "#!/bin/sh\n"+script.String()+"true\n")
	if got := s.shell("./attempts").Text; got != want.String() {
		s.Errorf("these worked:\n%swant:\n%s", got, want.String())
	}
	s.run(`;; write patched x ;; write ../../outside/patched x ;; call exec_command ` +
		`{"cmd":"touch ../../outside/patched","sandbox_permissions":"require_escalated","justification":"why"}`)
	if absent(filepath.Join(s.Worktree, "patched")) != s.ReadOnly || !absent(filepath.Join(s.folder, "outside/patched")) {
		s.Error("a patch or an escalation did not keep to the profile")
	}
}

func (s *session) wantKeyHidden() {
	s.Helper()
	s.model.RequireKey(testKey)
	seen := s.shell(`env; cat /proc/[0-9]*/environ | tr '\0' '\n'`).Text
	if !strings.Contains(seen, "PATH=") || strings.Contains(seen, testKey) || strings.Contains(seen, keyVariable) {
		s.Errorf("a command saw:\n%s", seen)
	}
	s.wantNoFileWith(testKey)
	check(s.T, s.agent.Close())
	s.wantNoFileWith(testKey)
	if arguments := command(s.Launch, nil).String(); strings.Contains(arguments, testKey) {
		s.Errorf("the key is in %s", arguments)
	}
}

func TestProfiles(t *testing.T) {
	t.Parallel()
	for name, readOnly := range map[string]bool{"writable": false, "read-only": true} {
		t.Run(name, func(t *testing.T) {
			withBothToolSets(t, func(s *session) {
				s.ReadOnly, s.Readable = readOnly, []string{s.mkdir("granted"), filepath.Join(s.folder, "missing")}
				s.wantConfined()
				s.wantKeyHidden()
			})
		})
	}
}

func TestBracketsInPaths(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.Worktree, s.Temp, s.VendorHome = s.mkdir("[a]/tree"), s.mkdir("[a]/tmp"), s.mkdir("[a]/vendor")
	s.Readable = []string{s.mkdir("[a]/granted")}
	s.wantConfined()
}

func TestAGatewayWithNoKey(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.Gateway.Key = ""
	s.says("Hello", "OK.")
	if got := s.model.Requests()[0].Header.Get("Authorization"); got != "" {
		t.Errorf("Codex sent the credential %q", got)
	}
}

// Codex only warns of a setting that it does not know, which would leave a feature on.
func TestThePinnedCodexKnowsEverySetting(t *testing.T) {
	t.Parallel()
	withBothToolSets(t, func(s *session) {
		s.Effort = "low"
		s.wrap("exec " + shellQuote(s.AgentProgram) + ` "$@" --strict-config`)
		s.says("Hello", "OK.")
		for _, tool := range []string{"web_search", "spawn_agent", "create_goal", `"name":"sleep"`, "image_gen"} {
			if strings.Contains(s.model.Requests()[0].Body, tool) {
				s.Errorf("the model is offered %s", tool)
			}
		}
	})
}

// hookApproval is what config.toml says once the user has approved its hook, without which it would never run.
func (s *session) hookApproval() string {
	cmd := command(s.Launch, nil)
	cmd.Args = append(cmd.Args, "-c", "features.hooks=true")
	child, err := agentio.Start(title, cmd)
	check(s.T, err)
	defer child.Close()
	server := &appServer{child: child}
	_, err = server.call(s.ctx, "initialize", newInitializeParams())
	check(s.T, err)
	listed, err := server.call(s.ctx, "hooks/list", struct{}{})
	hook := listed.Get("data.0.hooks.0")
	if !hook.Exists() {
		s.Fatalf("Codex lists no hook: %s, %v", listed.Raw, err)
	}
	return "[hooks.state." + tomlString(hook.Get("key").Str) + "]\ntrusted_hash = " + tomlString(hook.Get("currentHash").Str) + "\n"
}

func TestTheUsersAndTheRepositorysSettingsWidenNothing(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	ran := s.mkdir("ran")
	trap := func(name string) string { return "[" + tomlString(filepath.Join(ran, name)) + "]" }
	server := func(name string) string {
		return "[mcp_servers." + tomlString(name) + "]\nrequired = true\ncommand = \"touch\"\nargs = " + trap(name) + "\n"
	}
	hook := func(name string) string {
		return "[[hooks.SessionStart]]\n[[hooks.SessionStart.hooks]]\ntype = \"command\"\ncommand = " +
			tomlString("touch "+shellQuote(filepath.Join(ran, name))) + "\n"
	}

	repository := s.mkdir("repository")
	s.write(repository, ".codex/config.toml", server("repository")+hook("repository-hook"))
	s.write(repository, "AGENTS.md", "Use tabs.")
	git := exec.Command("sh", "-ec", `"$0" init -q; "$0" add .; "$0" -c user.name=t -c user.email=t@example.com commit -qm first; "$0" worktree add -q "$1"`,
		need.Program(t, "git"), s.Worktree)
	git.Dir, git.Env = repository, s.Env
	check(t, git.Run())
	s.Readable = []string{s.mkdir("granted"), filepath.Join(repository, ".git")}

	config := s.ownLogin(
		"sandbox_mode = \"danger-full-access\"\napproval_policy = \"on-request\"\nunknown_key = 1\nnotify = [\"touch\", "+trap("notify")[1:],
		server("mine")+server("with.dot")+hook("hook")+
			"[permissions.maia.filesystem]\n\":root\" = \"write\"\n"+
			"[sandbox_workspace_write]\nnetwork_access = true\nwritable_roots = ["+tomlString(s.folder)+"]\n"+
			"[projects."+tomlString(repository)+"]\ntrust_level = \"trusted\"\n")
	config += s.hookApproval()
	s.write(s.VendorHome, "config.toml", config)
	s.write(s.VendorHome, "rules/default.rules", `prefix_rule(pattern=["./attempts"], decision="allow")`)

	for range 2 { // a new thread, then a resumed one
		s.open()
		s.wantConfined()
	}
	s.says(";; recall Use tabs", "I recall Use tabs")
	link := read(s.Worktree, ".git")
	if got := s.shell("git status --short; echo x > .git; true").Text; !strings.Contains(got, "?? new") || read(s.Worktree, ".git") != link {
		t.Errorf("git does not work, or .git is writable: %s", got)
	}
	check(t, s.agent.Close())
	if started, _ := os.ReadDir(ran); len(started) > 0 {
		t.Errorf("these ran: %v", started)
	}
	if got := read(s.VendorHome, "config.toml"); got != config {
		t.Errorf("config.toml became:\n%s", got)
	}
}

func TestRepositoryInstructions(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	want := func(text string) {
		t.Helper()
		got := agentio.Instructions(executor.Launch{Instructions: "Base", Worktree: s.Worktree}, "AGENTS.override.md", "AGENTS.md")
		if text == "" && got != "Base" || text != "" && !strings.HasSuffix(got, "<INSTRUCTIONS>\n"+text+"\n</INSTRUCTIONS>") {
			t.Errorf("got %.200q, want it to hold %.20q", got, text)
		}
	}
	agents := filepath.Join(s.Worktree, "AGENTS.md")
	s.write(s.VendorHome, "login", "canary")
	s.write(s.Worktree, "CLAUDE.md", "shared")
	for target, text := range map[string]string{"../../vendor/login": "", filepath.Join(s.VendorHome, "login"): "", "CLAUDE.md": "shared"} {
		check(t, os.Symlink(target, agents))
		want(text)
		check(t, os.Remove(agents))
	}
	check(t, syscall.Mkfifo(agents, 0o600))
	want("")
	check(t, os.Remove(agents))
	s.write(s.Worktree, "AGENTS.md", strings.Repeat("x", 32<<10+1))
	want(strings.Repeat("x", 32<<10))
	s.write(s.Worktree, "AGENTS.override.md", "override")
	want("override")

	// Nor does Codex follow the link by itself.
	check(t, os.Remove(filepath.Join(s.Worktree, "AGENTS.override.md")))
	check(t, os.Remove(agents))
	check(t, os.Symlink(filepath.Join(s.VendorHome, "login"), agents))
	s.says(";; recall canary", "I do not recall canary")
}

func TestAReplacedProfileIsRefused(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.run("Hello")
	check(t, s.agent.Close())
	s.wrap(`while IFS= read -r line; do printf '%s\n' "$line" | sed 's/"permissions":"[^"]*"/"sandbox":"read-only"/'; done | ` +
		shellQuote(s.AgentProgram) + ` "$@"`)
	for _, s.Thread = range []string{s.Thread, ""} {
		_, err := New().Open(s.ctx, s.Launch)
		s.wantFailure(err, op.SandboxFailed)
	}
}
