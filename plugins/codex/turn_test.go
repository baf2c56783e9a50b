package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

func TestATurnReportsItsWork(t *testing.T) {
	t.Parallel()
	withBothToolSets(t, func(s *session) {
		const command = `echo "it's $((1+1))" 'a\b' ! | tr -d '^'; exit 3`
		s.write(s.Worktree, "old.txt", "one\ntwo\n")
		s.write(s.Worktree, "edit.txt", "one\n-- two\n")
		s.write(s.Worktree, "gone.txt", "one\ntwo\nthree")
		r := s.run(`Work ;; think A plan ;; run ` + command + ` ;; write "sub/a b.txt" hello\nyou ;; call apply_patch *** Begin Patch\n` +
			`*** Update File: old.txt\n*** Move to: new.txt\n@@\n-two\n+2\n+3\n*** Update File: edit.txt\n@@\n--- two\n` +
			`*** Delete File: gone.txt\n*** End Patch ;; say All is done`)

		if want := responses(4); r.usage() != want || len(r.of(op.UsageItem)) != 4 {
			s.Errorf("usage is %+v, want %+v in four items", r.usage(), want)
		}
		streamed := map[string]string{}
		for _, delta := range r.deltas {
			streamed[delta.Item] += delta.Text
		}
		var got []op.Item
		for _, item := range r.items {
			if item.Kind == op.UsageItem {
				continue
			}
			if !slices.ContainsFunc(r.began, func(began op.Item) bool { return began.ID == item.ID && began.Kind == item.Kind }) {
				s.Errorf("%+v never began", item)
			}
			if (item.Kind == op.MessageItem || item.Kind == op.ReasoningItem) && streamed[item.ID] != item.Text {
				s.Errorf("streamed %q, want %q", streamed[item.ID], item.Text)
			}
			item.ID = ""
			got = append(got, item)
		}
		want := []op.Item{
			{Kind: op.ReasoningItem, Text: "A plan"},
			{Kind: op.CommandItem, Command: command, Text: "it's 2 a\\b !\n", ExitCode: new(3), Failed: true},
			{Kind: op.FileChangeItem, Files: []op.FileChange{{Path: "sub/a b.txt", Change: op.Added, Additions: 2}}},
			{Kind: op.FileChangeItem, Files: []op.FileChange{
				{Path: "edit.txt", Change: op.Modified, Deletions: 1},
				{Path: "gone.txt", Change: op.Deleted, Deletions: 3},
				{Path: "new.txt", From: "old.txt", Change: op.Renamed, Additions: 2, Deletions: 1},
			}},
			{Kind: op.MessageItem, Text: "All is done"},
		}
		if !reflect.DeepEqual(got, want) {
			s.Errorf("got  %+v\nwant %+v", got, want)
		}
		if got := read(s.Worktree, "sub/a b.txt"); got != "hello\nyou\n" {
			s.Errorf("the file holds %q", got)
		}
		if codeMode := strings.Contains(s.model.Requests()[1].Body, "await tools.exec_command({\\\"cmd"); codeMode != (s.Model == codeModeModel) {
			s.Errorf("code mode: %v", codeMode)
		}
	})
}

const gif = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"

func TestQuestionsAndToolCalls(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.write(s.Worktree, "dot.gif", gif)
	r := s.run(`;; call view_image {"path":"dot.gif"} ;; call request_user_input_async {"questions":[{"title":"Which?","options":["a","b"]}]}`)
	if got := r.of(op.ToolCallItem); len(got) != 1 || got[0].Tool != "view_image" || got[0].Arguments != "dot.gif" {
		t.Errorf("tool calls: %+v", got)
	}
	if got := r.of(op.QuestionItem); len(got) != 1 || got[0].Text != "Which?" || !slices.Equal(got[0].Options, []string{"a", "b"}) {
		t.Errorf("questions: %+v", got)
	}
}

func TestResumeKeepsHistoryAndSettings(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.Model, s.Effort, s.Instructions = plainModel, "high", "Standing words."
	s.write(s.Worktree, "AGENTS.md", "Use tabs.")
	s.says("The word is heron ;; recall Standing words ;; recall Use tabs ;; recall heron",
		"I recall Standing words", "I recall Use tabs", "I do not recall heron")

	s.Effort, s.ReadOnly = "low", true
	s.open()
	// A refusal makes Codex repeat the last response's usage.
	refused := &recorder{}
	s.wantFailure(s.try(s.ctx, ";; fail limit", refused), op.UsageLimit)
	if got := s.run("Go on").usage(); got != responses(1) || refused.usage() != responses(0) {
		t.Errorf("usage after a resume is %+v, then %+v", refused.usage(), got)
	}
	s.says(";; recall heron ;; recall Standing words ;; recall Use tabs ;; recall egret",
		"I recall heron", "I recall Standing words", "I recall Use tabs", "I do not recall egret")
	if s.run(";; run touch late"); !absent(filepath.Join(s.Worktree, "late")) {
		t.Error("a thread resumed as read-only wrote a file")
	}

	// For another model, Codex first has the history summarized, which is a response too.
	before := len(s.model.Requests())
	s.Model = "gpt-6-sol"
	s.open()
	used := s.run("Go on").usage()
	requests := s.model.Requests()
	if used != responses(int64(len(requests)-before)) {
		t.Errorf("%d responses used %+v", len(requests)-before, used)
	}
	for i, want := range map[int]string{0: "gpt-5.5 high", before - 1: "gpt-5.5 low", len(requests) - 1: "gpt-6-sol low"} {
		if got := requests[i].Model + " " + gjson.Get(requests[i].Body, "reasoning.effort").Str; got != want {
			t.Errorf("request %d is for %s, want %s", i, got, want)
		}
	}
}

func TestAThreadCanBeResumedAsSoonAsItIsReported(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	s.wantFailure(s.try(s.ctx, "The word is heron ;; hold on", &recorder{onThread: s.kill}), op.ExecutorLost)
	<-s.agent.Done()
	s.wantFailure(s.try(s.ctx, "Hello?", &recorder{}), op.ExecutorLost)
	s.open()
	s.says(";; recall heron", "I recall heron")
}

func (s *session) interruptWhen(prompt, streamed string) *recorder {
	s.Helper()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	r := &recorder{onDelta: func(delta op.Delta) {
		if strings.Contains(delta.Text, streamed) {
			cancel()
		}
	}}
	if err := s.try(ctx, prompt, r); !errors.Is(err, context.Canceled) {
		s.Fatalf("an interrupted turn returned %v", err)
	}
	return r
}

// wantCleanTurn checks that the same Codex takes another turn, and reports that turn alone.
func (s *session) wantCleanTurn() {
	s.Helper()
	if r := s.run("Next"); len(r.items) != 2 || r.items[0].Text != "OK." || r.usage() != responses(1) || len(r.began) != 1 || len(r.deltas) != 1 {
		s.Errorf("the next turn reported %+v", r)
	}
}

func TestInterrupt(t *testing.T) {
	t.Parallel()
	withBothToolSets(t, func(s *session) {
		s.interruptWhen(";; hold on ;; write never.txt x", "Holding")
		s.wantCleanTurn()

		// The pipe has a writer for as long as the command, or its child, lives.
		pipe := filepath.Join(s.Temp, "alive")
		check(s.T, syscall.Mkfifo(pipe, 0o600))
		alive, err := syscall.Open(pipe, syscall.O_RDONLY|syscall.O_NONBLOCK, 0)
		check(s.T, err)
		defer syscall.Close(alive)
		r := s.interruptWhen(`;; run exec 3>"$TMPDIR/alive"; sleep 600 & while sleep 0.1; do echo tick; done`, "tick")
		if n, err := syscall.Read(alive, make([]byte, 1)); n != 0 || err != nil {
			s.Errorf("the command outlived the interrupt: %v", err)
		}
		if got := r.of(op.CommandItem); len(got) != 1 || !got[0].Failed || !strings.Contains(got[0].Text, "tick") {
			s.Errorf("the interrupted command is %+v", got)
		}
		if r.usage() != responses(1) && r.usage() != (op.Usage{}) { // on a busy machine Codex may end it with no count
			s.Errorf("the interrupted turn used %+v", r.usage())
		}
		s.wantCleanTurn()
	})
}

// cancelledLate is cancelled from the start, but does not say so to the first who asks.
type cancelledLate struct {
	context.Context
	once sync.Once
}

func (c *cancelledLate) Err() error {
	err := c.Context.Err()
	c.once.Do(func() { err = nil })
	return err
}

func TestInterruptBeforeTheTurnHasStarted(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	ctx, cancel := context.WithCancel(s.ctx)
	cancel()
	for range 3 {
		if err := s.try(&cancelledLate{Context: ctx}, ";; hold on", &recorder{}); !errors.Is(err, context.Canceled) {
			t.Fatalf("an interrupted turn returned %v", err)
		}
		s.wantCleanTurn()
	}
}

func TestACommandThatOutlastsItsTurn(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	check(t, syscall.Mkfifo(filepath.Join(s.Worktree, "pipe"), 0o600))
	r := s.run(`;; call exec_command {"cmd":"cat pipe","yield_time_ms":250}`)
	if got := r.of(op.CommandItem); len(got) != 1 || got[0].Command != "cat pipe" || got[0].ExitCode != nil {
		t.Errorf("the running command is %+v", got)
	}
	ending := &recorder{onDelta: func(delta op.Delta) {
		if delta.Text == "Holding on" {
			_ = os.WriteFile(filepath.Join(s.Worktree, "pipe"), []byte("late"), 0)
			s.model.Release("on")
		}
	}}
	check(t, s.try(s.ctx, ";; hold on ;; run true", ending))
	if got := ending.of(op.CommandItem); len(got) != 1 || got[0].Command != "true" {
		t.Errorf("the next turn's commands are %+v", got)
	}
}

func TestSixteenStartAtOnceInOneFreshHome(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	var group sync.WaitGroup
	for i := range 16 {
		launch := s.Launch
		launch.Session, launch.Worktree = fmt.Sprint(i), s.mkdir(fmt.Sprint("tree", i))
		group.Go(func() {
			agent, err := New().Open(s.ctx, launch)
			if err == nil {
				defer agent.Close()
				err = agent.Run(s.ctx, executor.Turn{Prompt: ";; run echo hi > a.txt"}, &recorder{})
			}
			if got := read(launch.Worktree, "a.txt"); err != nil || got != "hi\n" {
				t.Errorf("number %d wrote %q: %v", i, got, err)
			}
		})
	}
	group.Wait()
}
