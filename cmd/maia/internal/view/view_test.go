package view

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

func piped(draw func(*screen.Screen)) string {
	var out strings.Builder
	s := screen.New(&out)
	draw(s)
	_ = s.Flush()
	return out.String()
}

func inWindow(colour bool, rows int, draw func(*screen.Screen)) string {
	var out strings.Builder
	s := screen.NewTerminal(&out, colour, func() (int, int) { return 80, rows })
	draw(s)
	_ = s.Flush()
	return out.String()
}

func timeline(records ...op.Record) string {
	return piped(func(s *screen.Screen) {
		t := Timeline{Screen: s}
		for _, record := range records {
			t.Add(record)
		}
	})
}

func delta(text string) op.Record {
	return op.Record{Delta: &op.Delta{Item: "m", Kind: op.MessageItem, Text: text}}
}

func message(text string) op.Record {
	return op.Record{Item: &op.Item{ID: "m", Kind: op.MessageItem, Text: text}}
}

func TestAMessageIsShownOnceHoweverItArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.StringMatching(`[ab \n]{1,3}`), 1, 8).Draw(t, "pieces")
		lostFrom := rapid.IntRange(0, len(pieces)).Draw(t, "lostFrom")
		lostTo := rapid.IntRange(lostFrom, len(pieces)).Draw(t, "lostTo")
		var records []op.Record
		for i, piece := range pieces {
			if i == lostFrom {
				records = append(records, op.Record{Resync: true})
			}
			if i < lostFrom || i >= lostTo {
				records = append(records, delta(piece))
			}
		}
		text := strings.Join(pieces, "")
		if got := timeline(append(records, message(text))...); got != strings.TrimSuffix(text, "\n")+"\n" {
			t.Fatalf("%q was shown as %q", text, got)
		}
	})
}

func TestTimeline(t *testing.T) {
	began := op.Record{Began: &op.Item{ID: "c", Kind: op.CommandItem, Command: "make"}}
	ran := func(output string, exit int) op.Record {
		return op.Record{Item: &op.Item{ID: "c", Kind: op.CommandItem, Command: "make", Text: output, ExitCode: &exit}}
	}
	for name, c := range map[string]struct {
		records []op.Record
		want    string
	}{
		"joined part-way":    {[]op.Record{delta("two "), message("one two three")}, "two three\nThat message began:\none …\n"},
		"trimmed at the end": {[]op.Record{delta("done\n"), message("done")}, "done\n"},
		"revised":            {[]op.Record{delta("draft"), message("final")}, "draft\n\nfinal\n"},
		"split escape":       {[]op.Record{delta("\x1b"), delta("[2J"), message("\x1b[2J")}, `\x1b[2J` + "\n"},
		"command":            {[]op.Record{began, ran("\x1b[31m10%\r100%\x1b[0m\n", 2)}, "$ make\n  100%\n  exit 2\n"},
		"stored command":     {[]op.Record{ran("1\n2\n3\n4\n5\n6\n7\n", 0)}, "$ make\n  … 2 earlier lines\n  3\n  4\n  5\n  6\n  7\n"},
		"overtaken command":  {[]op.Record{began, message("hi"), ran("ok", 0)}, "$ make\n\nhi\n\nFrom make:\n  ok\n"},
	} {
		if got := timeline(c.records...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPatch(t *testing.T) {
	const patch = "diff --git a/f b/f\n--- a/f\n@@ -1 +1 @@\n--- old\r\n+\xff\x1b[2J\n"
	draw := func(s *screen.Screen) {
		p := Patch{Screen: s}
		for chunk := range slices.Chunk([]byte(patch), 5) {
			p.Add(op.Chunk{Data: chunk})
		}
	}
	if got := piped(draw); got != patch {
		t.Errorf("a pipe got %q", got)
	}
	want := "\x1b[2m--- a/f\x1b[0m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n\x1b[31m--- old\x1b[0m\n\x1b[32m+\ufffd\\x1b[2J\x1b[0m\n"
	if got := inWindow(true, 24, draw); !strings.HasSuffix(got, want) {
		t.Errorf("a terminal got %q", got)
	}
}

func TestProgressFitsTheWindowAndKeepsRunningTasksInView(t *testing.T) {
	var tasks []*Task
	for i := range 30 {
		tasks = append(tasks, &Task{Prompt: fmt.Sprint("task ", i), Turn: op.Turn{State: op.TurnQueued}})
	}
	tasks[29].Note(op.Record{Began: &op.Item{Kind: op.CommandItem, Command: "go test"}})
	got := inWindow(false, 10, func(s *screen.Screen) { Progress(s, tasks, false) })
	if strings.Count(got, "\n") != 8 || !strings.Contains(got, "task 29  $ go test") || !strings.Contains(got, "29 queued, 1 running (24 not shown)") {
		t.Errorf("got\n%s", got)
	}
}

func TestGeneric(t *testing.T) {
	type lease struct {
		Name   string `json:"name"`
		HeldBy string `json:"held_by,omitzero"`
		Shared bool   `json:"shared"`
	}
	render := func(result reflect.Value) string { return piped(func(s *screen.Screen) { Generic(s, result) }) }
	if got, want := render(reflect.ValueOf(lease{Name: "db"})), "name    db\nshared  no\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	page := op.Page[lease]{Items: []lease{{"db", "ann", true}}, Next: new("a b")}
	if got, want := render(reflect.ValueOf(page)), "NAME  HELD BY  SHARED\ndb    ann      yes\nThere is more: add --cursor 'a b'\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAConflictingFileNameIsQuotedInTheSuggestedCommand(t *testing.T) {
	got := piped(func(s *screen.Screen) {
		Updated(s, op.Updated{ID: "session_3fa85f6457174562", From: "main", Conflicts: []string{"$(it's).go"}})
	})
	if want := `maia session send 3fa85f64 'Resolve the merge conflicts in $(it'\''s).go'`; !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
}
