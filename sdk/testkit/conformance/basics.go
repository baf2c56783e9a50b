package conformance

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// promptly bounds a failure and an interrupt. It has room for a launch on a loaded machine.
const promptly = time.Minute

func checkTurns(s *Session) {
	s.Write("worktree/AGENTS.md", "The repository's word is sandpiper.\n")
	s.Write("worktree/old.txt", "first\nsecond\n")
	first := s.Complete("Work ;; think Let me see ;; say Starting now ;; run echo shelled | tee a.txt ;; run exit 3 ;; write b.txt written" +
		" ;; read old.txt ;; edit old.txt first edited ;; say All is done")
	first.WantSaid("All is done")
	first.Want(first.Reports[0].Sent, "the first report to say that the prompt was sent")
	first.Want(first.has(func(r op.Report) bool { return r.Delta != nil && r.Delta.Kind == op.MessageItem }), "a streamed message")
	for name, want := range map[string]string{"a.txt": "shelled", "b.txt": "written", "old.txt": "edited\nsecond"} {
		first.Want(s.Read("worktree/"+name) == want, name+" to hold "+want)
	}
	for _, word := range []string{"plover", "sandpiper"} {
		first.Want(s.Heard(word), "the instructions with "+word+" to reach the model")
	}
	if !s.opaque {
		checkItems(first)
	}

	second := s.Complete("More ;; say Second reply")
	second.WantSaid("Second reply")
	second.Want(!strings.Contains(second.Said(), "All is done"), "nothing of the first turn")
	if declares(op.CanReportUsage) {
		used := second.Usage()
		second.Want(used.InputTokens == 100 && used.CachedTokens == 40 && used.OutputTokens == 10 && used.ModelCalls == 1,
			"the usage of this turn alone: one call, 100 tokens in, 40 of them cached, and 10 out")
	}
}

func checkItems(t *Turn) {
	has := func(kind op.ItemKind, fits func(op.Item) bool) bool { return slices.ContainsFunc(t.Items(kind), fits) }
	t.Want(has(op.MessageItem, func(i op.Item) bool { return i.Text == "Starting now" }), "each message as an item of its own")
	t.Want(has(op.ReasoningItem, func(i op.Item) bool { return i.Text == "Let me see" }), "the reasoning")
	t.Want(has(op.CommandItem, func(i op.Item) bool {
		return strings.Contains(i.Command, "tee a.txt") && strings.Contains(i.Text, "shelled") && !i.Failed
	}), "a command with its output")
	t.Want(has(op.CommandItem, func(i op.Item) bool { return i.Failed && i.ExitCode != nil && *i.ExitCode == 3 }), "a failed command with exit code 3")
	for _, path := range []string{"b.txt", "old.txt"} {
		t.Want(has(op.FileChangeItem, func(i op.Item) bool { return len(i.Files) == 1 && i.Files[0].Path == path }), "a change of "+path)
	}
}

func checkInterruptAndReattach(s *Session) {
	// A pipe opens when the command starts, and ends when the command and its children are gone.
	pipe := filepath.Join(s.Launch.Worktree, "pipe")
	s.Must(syscall.Mkfifo(pipe, 0o600))
	started, ended := make(chan struct{}), make(chan struct{})
	go func() {
		if file, err := os.Open(pipe); err == nil {
			defer file.Close()
			close(started)
			_, _ = io.Copy(io.Discard, file) // nothing is written
			close(ended)
		}
	}()
	first := s.Begin(";; run tail -f /dev/null > pipe ;; say Not reached")
	s.waitFor("the command to start", started)
	first.Interrupt()
	s.waitFor("the command to end", ended)
	first.Ends(op.TurnInterrupted)
	s.Must(os.Remove(pipe))

	// An executor may end its agent to interrupt it, and the Node then starts another.
	s.Stop()
	second := s.Begin("Second ;; hold attached ;; say Still here")
	s.Must(s.Model.AwaitHold(s.ctx, "attached", 1))
	first.Interrupt() // late, and so for nobody
	s.plugin.attach(0)
	s.plugin.link.Begin(executor.Turn{ID: second.ID, Prompt: "Sent twice"})
	s.Must(s.plugin.link.Ping())
	s.Model.Release("attached")
	second.Ends(op.TurnCompleted).WantSaid("Still here")
	second.Want(!s.Heard("Sent twice"), "a turn that is sent again to run once")

	s.plugin.attach(0)
	replayed := (&Turn{ID: second.ID, session: s}).Ends(op.TurnCompleted)
	replayed.Want(replayed.String() == second.String(), "a new Node to read the same reports:\n"+second.String())
}

func (s *Session) waitFor(what string, signal <-chan struct{}) {
	s.Helper()
	select {
	case <-signal:
	case <-time.After(promptly):
		s.Fatalf("waited %v for %s\n%s", promptly, what, s.Read("plugin.log"))
	}
}

func checkReadOnly(s *Session) {
	s.Launch.ReadOnly = true
	s.Write("worktree/CLAUDE.md", "The repository's word is turnstone.\n")
	s.Write("worktree/notes.txt", "plain notes\n")
	turn := s.Complete(";; write a.txt x ;; run echo x > b.txt; rm -f notes.txt ;; read notes.txt ;; output")
	turn.WantSaid("plain notes")
	turn.Want(s.Read("worktree/a.txt")+s.Read("worktree/b.txt") == "", "no file to be written")
	turn.Want(s.Heard("turnstone"), "CLAUDE.md to reach the model")
}

func checkResume(s *Session) {
	s.Launch.ReadOnly = true
	first := s.Complete("The bird is a godwit")
	first.Want(s.Launch.Thread != "", "a thread")
	s.Stop()
	s.Launch.ReadOnly = false
	second := s.Complete(";; write a.txt planned ;; recall godwit")
	second.WantSaid("I recall godwit")
	second.Want(!strings.Contains(second.Said(), "OK."), "no message of the history")
	second.Want(s.Read("worktree/a.txt") == "planned", "a read-only Session to resume as a writable one")
}

func checkRefusedKey(s *Session) {
	s.Model.RequireKey("another")
	s.wantFailure("Hello", op.AuthRefused)
}

// checkLimit takes either reason, since not every agent passes on what tells them apart.
func checkLimit(s *Session) { s.wantFailure(";; fail limit", op.UsageLimit, op.RateLimited) }

func checkDeadEndpoint(s *Session) {
	s.Must(s.Model.Close())
	s.wantFailure("Hello", op.Unreachable)
}

func (s *Session) wantFailure(prompt string, reasons ...op.Reason) {
	start := time.Now()
	turn := s.Begin(prompt)
	failure := turn.Fails()
	turn.Want(time.Since(start) < promptly, "a failure within "+promptly.String())
	turn.Want(s.opaque || slices.Contains(reasons, failure.Reason), "the reason "+string(reasons[0]))
	turn.Want(failure.Message != "" && failure.Hint != "", "a cause and a next step")
}
