package conformance

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/model"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// Key is the key that a Session's scripted model wants.
const Key = "sk-conformance-5f1c09e2"

// patience bounds a whole Session, so that a hang is a failure with a name.
const patience = 2 * time.Minute

// Session plays the Node for one Session. Its first turn starts the plugin, so change Launch before that.
type Session struct {
	*testing.T
	Launch executor.Launch
	Model  *model.Server
	// Folder holds all of the Session's folders, and is itself granted to nobody.
	Folder string
	// Wrapper goes before the plugin's command line, to run it in a cell.
	Wrapper []string

	ctx                context.Context
	opaque, usageAtEnd bool
	plugin             *plugin
	epoch              int64
}

// NewSession prepares a Session, which ends with the test. It needs Main.
func NewSession(t *testing.T, subject Subject) *Session {
	t.Helper()
	if manifest.Name == "" {
		t.Fatal("TestMain must call conformance.Main")
	}
	need.Sandbox(t)
	s := &Session{T: t, opaque: subject.Opaque, usageAtEnd: subject.UsageAtEnd}
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	var err error
	s.Model, err = model.Start()
	s.Must(err)
	t.Cleanup(func() { s.Model.Close() })
	s.Model.RequireKey(Key)
	s.Folder, err = filepath.EvalSymlinks(t.TempDir())
	s.Must(err)
	s.Folder = filepath.Join(s.Folder, "mäia høme")
	s.Launch = executor.Launch{
		Session: "session_" + strings.ToLower(rand.Text()), Worktree: s.Mkdir("worktree"), Tier: op.Cooperative,
		Temp: s.Mkdir("plugin/tmp"), Readable: slices.Clone(subject.Readable),
		Env:       []string{"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "HOME=" + s.Mkdir("plugin/home"), "TMPDIR=" + s.Mkdir("plugin/agent-tmp")},
		AgentRoot: subject.AgentRoot, AgentProgram: subject.AgentProgram, Interpreter: subject.Interpreter,
		Arguments: subject.Arguments, AgentVariables: subject.AgentVariables, Model: subject.Model,
		VendorHome: s.Mkdir("vendor"), Connection: "scripted", Gateway: &executor.Gateway{URL: s.Model.URL, Key: Key},
		Instructions: "The standing word is plover.", Role: op.Worker,
		Socket: filepath.Join(s.Mkdir("api"), "socket"), Token: rand.Text(),
	}
	t.Cleanup(s.Stop)
	return s
}

// Must ends the test on an error.
func (s *Session) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Mkdir makes a folder within Folder.
func (s *Session) Mkdir(name string) string {
	s.Helper()
	path := filepath.Join(s.Folder, name)
	s.Must(os.MkdirAll(path, 0o700))
	return path
}

// Write makes a file within Folder, as in Write("worktree/a.txt", "hello").
func (s *Session) Write(name, content string) string {
	s.Helper()
	path := filepath.Join(s.Mkdir(filepath.Dir(name)), filepath.Base(name))
	s.Must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Read returns the text of a file within Folder without the space around it, or nothing when there is no such file.
func (s *Session) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.Folder, name))
	return strings.TrimSpace(string(content))
}

// Heard reports whether any request to the model has held the text.
func (s *Session) Heard(text string) bool {
	return slices.ContainsFunc(s.Model.Requests(), func(r model.Request) bool { return strings.Contains(r.Body, text) })
}

// Stop ends the plugin. The next turn starts another, which resumes the thread.
func (s *Session) Stop() {
	if s.plugin != nil {
		running := s.plugin
		s.plugin = nil
		running.stop()
	}
}

// Kill is Stop with SIGKILL to the plugin's process group.
func (s *Session) Kill() {
	s.plugin.kill()
	s.plugin = nil
}
