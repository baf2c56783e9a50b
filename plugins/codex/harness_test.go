package codex

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/model"
	"github.com/maiaos/maia/sdk/testkit/need"
)

const (
	testKey = "sk-canary-7d1f09c2"
	// Codex offers plain tools to the first, and only code mode to its default.
	plainModel, codeModeModel = "gpt-5.5", ""
)

// session is a launch of the pinned Codex against a scripted model, with awkward letters in every path.
type session struct {
	*testing.T
	executor.Launch
	ctx    context.Context
	folder string
	model  *model.Server
	agent  executor.Conversation
}

func newSession(t *testing.T) *session {
	t.Helper()
	need.Time(t)
	server, err := model.Start()
	check(t, err)
	t.Cleanup(func() { server.Close() })
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	temp, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)

	s := &session{T: t, ctx: ctx, model: server, folder: filepath.Join(temp, `it's "é" a.b=c`)}
	command, err := filepath.EvalSymlinks(need.Tool(t, "codex/node_modules/.bin/codex"))
	check(t, err)
	root := findPackage(command, New().Manifest().Agent.Layouts)
	s.Launch = executor.Launch{
		Session: t.Name(), Worktree: s.mkdir("work/tree"), Temp: s.mkdir("work/tmp"), VendorHome: s.mkdir("vendor"),
		AgentRoot: root, AgentProgram: filepath.Join(root, "bin/codex"),
		Env:     []string{"PATH=/usr/bin:/bin", "HOME=" + s.mkdir("work/home"), "LANG=C.UTF-8"},
		Gateway: &executor.Gateway{URL: server.URL, Key: testKey},
	}
	return s
}

// findPackage follows the manifest's layouts as a Node does.
func findPackage(command string, layouts []executor.Layout) string {
	for _, layout := range layouts {
		if found, _ := filepath.Glob(filepath.Join(filepath.Dir(command), layout.Root, layout.Metadata)); len(found) > 0 {
			return filepath.Dir(found[0])
		}
	}
	return ""
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *session) mkdir(name string) string {
	path := filepath.Join(s.folder, name)
	check(s.T, os.MkdirAll(path, 0o700))
	return path
}

func (s *session) write(folder, name, content string) string {
	// A process forked meanwhile would inherit the open file, and keep a script from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	path := filepath.Join(folder, name)
	check(s.T, os.MkdirAll(filepath.Dir(path), 0o700))
	check(s.T, os.WriteFile(path, []byte(content), 0o700))
	return path
}

// read returns nothing for a file that is not there.
func read(folder, name string) string {
	content, _ := os.ReadFile(filepath.Join(folder, name))
	return string(content)
}

// ownLogin leaves the choice of model to the user's config.toml, and returns that file's text.
func (s *session) ownLogin(top, tables string) string {
	config := "model_provider = \"mine\"\n" + top + "\n[model_providers.mine]\nname = \"mine\"\nbase_url = " +
		tomlString(s.Gateway.URL+"/v1") + "\n" + tables
	s.write(s.VendorHome, "config.toml", config)
	s.Gateway = nil
	return config
}

// wrap starts Codex through a shell script, which gets its arguments.
func (s *session) wrap(script string) {
	s.AgentProgram = s.write(s.mkdir("bin"), "codex", "#!/bin/sh\n"+script)
}

func shellQuote(words ...string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}

// open starts Codex, in place of any that is running.
func (s *session) open() {
	s.Helper()
	if s.agent != nil {
		check(s.T, s.agent.Close())
	}
	agent, err := New().Open(s.ctx, s.Launch)
	check(s.T, err)
	s.agent = agent
	s.Cleanup(func() { agent.Close() })
}

func (s *session) kill() { s.agent.(*conversation).server.child.Kill() }

func (s *session) try(ctx context.Context, prompt string, r *recorder) error {
	if s.agent == nil {
		s.open()
	}
	err := s.agent.Run(ctx, executor.Turn{ID: "turn", Prompt: prompt}, r)
	if r.thread != "" {
		s.Thread = r.thread
	}
	return err
}

func (s *session) run(prompt string) *recorder {
	s.Helper()
	r := &recorder{}
	check(s.T, s.try(s.ctx, prompt, r))
	return r
}

// says runs a prompt, and compares the model's messages.
func (s *session) says(prompt string, want ...string) {
	s.Helper()
	if got := s.run(prompt).texts(op.MessageItem); !slices.Equal(got, want) {
		s.Errorf("%s\nsaid %q, want %q", prompt, got, want)
	}
}

// shell runs one command as the model. Codex does not report one that fails as if the sandbox had denied it.
func (s *session) shell(command string) op.Item {
	s.Helper()
	r := s.run(";; run " + command + " ;; output")
	if commands := r.of(op.CommandItem); len(commands) == 1 {
		return commands[0]
	}
	s.Fatalf("%s: want one command, got %+v", command, r.items)
	return op.Item{}
}

func (s *session) wantFailure(err error, reason op.Reason) op.Failure {
	s.Helper()
	failure, ok := errors.AsType[*op.Failure](err)
	if !ok || failure.Reason != reason || failure.Hint == "" || failure.Message == "" {
		s.Fatalf("got %#v, want %s with a message and a hint", err, reason)
	}
	return *failure
}

func (s *session) wantNoFileWith(text string) {
	s.Helper()
	check(s.T, filepath.WalkDir(s.folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(read(path, ""), text) {
			s.Errorf("%s holds %s", path, text)
		}
		return nil
	}))
}

// together runs subtests all at once, where t.Parallel would run only as many as there are cores.
func together[C any](t *testing.T, cases map[string]C, test func(*session, C)) {
	var group sync.WaitGroup
	for name, c := range cases {
		group.Go(func() { t.Run(name, func(t *testing.T) { test(newSession(t), c) }) })
	}
	group.Wait()
}

func withBothToolSets(t *testing.T, test func(*session)) {
	together(t, map[string]string{"plain": plainModel, "code": codeModeModel}, func(s *session, name string) {
		s.Model = name
		test(s)
	})
}

type recorder struct {
	thread       string
	items, began []op.Item
	deltas       []op.Delta
	steered      []string
	asked        []op.Request
	answer       op.Answer
	onThread     func()
	onDelta      func(op.Delta)
}

func (r *recorder) Began(item op.Item) { r.began = append(r.began, item) }
func (r *recorder) Item(item op.Item)  { r.items = append(r.items, item) }

func (r *recorder) Steered(id string) { r.steered = append(r.steered, id) }

func (r *recorder) Ask(_ context.Context, request op.Request) op.Answer {
	r.asked = append(r.asked, request)
	return r.answer
}

func (r *recorder) Thread(id string) {
	if r.thread = id; r.onThread != nil {
		r.onThread()
	}
}

func (r *recorder) Delta(delta op.Delta) {
	if r.deltas = append(r.deltas, delta); r.onDelta != nil {
		r.onDelta(delta)
	}
}

func (r *recorder) of(kind op.ItemKind) []op.Item {
	return slices.DeleteFunc(slices.Clone(r.items), func(item op.Item) bool { return item.Kind != kind })
}

func (r *recorder) texts(kind op.ItemKind) (texts []string) {
	for _, item := range r.of(kind) {
		texts = append(texts, item.Text)
	}
	return texts
}

func (r *recorder) usage() (sum op.Usage) {
	for _, item := range r.of(op.UsageItem) {
		sum = sum.Plus(*item.Usage)
	}
	return sum
}

// responses is what the scripted model counts for that many.
func responses(n int64) op.Usage {
	return op.Usage{InputTokens: 100 * n, CachedTokens: 40 * n, OutputTokens: 10 * n, ReasoningTokens: 3 * n, ModelCalls: n}
}
