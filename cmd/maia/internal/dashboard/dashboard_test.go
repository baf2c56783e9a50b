package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"pgregory.net/rapid"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

var away = fleet.Fleet{Client: func() (*client.Client, error) { return nil, op.Errorf(op.NotFound, "no Node") }}

func showing(t *testing.T, here string, o fleet.Overview) *model {
	m := newModel(t.Context(), away, here, colorprofile.ASCII)
	m.post, m.loaded, m.overview, m.width, m.height = func(update) {}, true, o, 120, 30
	m.list.fill(o)
	return m
}

func hostile() *rapid.Generator[string] {
	pieces := []string{"a", "word ", "日本", "🙂", "é", "\n", "\t", "\r", "\x1b[2J", "\u009b", "\u202e", "`", "**", "- ", "1. ", "# ", "```\n", `"`, strings.Repeat("long", 30)}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 20), func(drawn []string) string { return strings.Join(drawn, "") })
}

func anyOverview(t *rapid.T) fleet.Overview {
	text := hostile().Draw(t, "text")
	o := fleet.Overview{
		Node: op.Node{Load: op.Load{Slots: 4}}, Projects: []op.Project{{ID: "p", Name: text, Workspace: text}},
		Routines: []op.RoutineSummary{{ID: "r", Name: text, Project: text}},
	}
	for i := range rapid.IntRange(0, 30).Draw(t, "sessions") {
		s := op.Session{ID: fmt.Sprint("s", i), Title: text, Project: text, Waiting: text, Parent: fmt.Sprint("s", i-1)}
		if o.Sessions = append(o.Sessions, s); i%2 == 0 {
			request := op.Approval{ID: "a" + s.ID, Text: text, Reason: text, Question: i%4 > 0, Options: []string{text}}
			o.Inbox = append(o.Inbox, fleet.Need{Key: request.ID, Title: text, Text: text, Session: s.ID, Request: &request})
		}
	}
	return o
}

// Whatever is shown and whatever is pressed, a frame fills its window exactly and holds no control character.
func TestEveryFrameFitsItsWindow(t *testing.T) {
	keys := strings.Fields("j k g G enter esc space tab d c r a D m x n / u ? o 1 ] [ pgup pgdown left right backspace ctrl+j ctrl+w")
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t.Context(), away, "/", colorprofile.ANSI256)
		m.post, m.loaded = func(update) {}, true
		t.Repeat(map[string]func(*rapid.T){
			"resize": func(t *rapid.T) {
				m.width, m.height = rapid.IntRange(leastWidth, 160).Draw(t, "width"), rapid.IntRange(leastHeight, 50).Draw(t, "height")
			},
			"change": func(t *rapid.T) {
				m.overview = anyOverview(t)
				m.list.fill(m.overview)
			},
			"work": func(t *rapid.T) {
				text := hostile().Draw(t, "text")
				item := op.Item{Kind: op.ItemKind(rapid.SampledFrom(op.PromptItem.Values()).Draw(t, "kind")), Text: text, Command: text, Tool: text}
				m.pane.timeline.apply(fleet.Revision{Loaded: true, Entries: []fleet.Entry{{Key: rapid.StringMatching("[a-f]").Draw(t, "key"), Item: &item, Live: len(text)%2 == 0}}})
				m.pane.diff.fill(fleet.Diff{Files: []fleet.File{{Path: text, Lines: []fleet.Line{{Mark: "+", New: 1, Text: text}}}}}, nil)
			},
			"paste": func(t *rapid.T) { m.Update(tea.PasteMsg{Content: hostile().Draw(t, "text")}) },
			"press": func(t *rapid.T) {
				for _, name := range rapid.SliceOfN(rapid.SampledFrom(keys), 1, 4).Draw(t, "keys") {
					m.Update(update(func() { m.press(key{name, when(len(name) == 1, name)}) }))
				}
			},
			"": func(t *rapid.T) {
				rows := m.draw()
				frame := screen.Frame(rows, false)
				misfit := slices.ContainsFunc(rows, func(r row) bool { return r.Width() > m.width })
				if !m.tooSmall() && (misfit || len(rows) != m.height || strings.ContainsAny(frame, "\x1b\r\t\u009b\u202e")) {
					t.Fatalf("at %d×%d:\n%s", m.width, m.height, frame)
				}
			},
		})
	})
}

// A window shows what a slice of the whole document would, and lays out only what is near.
func TestAWindowIsASliceOfItsDocument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var items [][]row
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 6), 0, 40).Draw(t, "sizes") {
			items = append(items, nil)
			for n := range size {
				items[i] = append(items[i], row{plain.F("%d.%d", i, n)})
			}
		}
		all, height, top := slices.Concat(items...), rapid.IntRange(1, 12).Draw(t, "height"), 0
		var w window
		for _, by := range rapid.SliceOf(rapid.IntRange(-30, 30)).Draw(t, "steps") {
			w.pending, top = by, max(min(top+by, len(all)-height), 0)
			got := screen.Frame(w.draw(document{len(items), func(i int) []row { return items[i] }}, height), false)
			if want := screen.Frame(all[top:min(top+height, len(all))], false); got != want || w.atEnd != (top+height >= len(all)) {
				t.Fatalf("got %q, want %q; at the end: %t", got, want, w.atEnd)
			}
		}
	})
}

func TestOnlyWhatIsInSightIsLaidOut(t *testing.T) {
	line, revision := newTimeline(), fleet.Revision{Loaded: true}
	for i := range 5000 {
		revision.Entries = append(revision.Entries, fleet.Entry{Key: fmt.Sprint(i), Item: &op.Item{Kind: op.MessageItem, Text: fmt.Sprint("item ", i)}})
	}
	line.apply(revision)
	if rows, _ := line.draw(80, 20); !strings.HasSuffix(screen.Frame(rows, false), "item 4999") || len(line.laidOut) > 20 {
		t.Errorf("%d items were laid out, for:\n%s", len(line.laidOut), screen.Frame(rows, false))
	}
	for range 200 {
		line.window.press(key{name: "pgup"})
		line.draw(80, 20)
	}
	if len(line.laidOut) > 2*mostLaidOut {
		t.Errorf("%d items are still laid out, after scrolling past them", len(line.laidOut))
	}
}

func TestTheEditorMovesByWholeCharacters(t *testing.T) {
	var e editor
	for _, k := range []key{{text: "one two\r\ne\u0301🙂"}, {name: "left"}, {name: "backspace"}, {name: "backspace"}, {name: "ctrl+w"}, {name: "end"}, {text: "!"}, {name: "home"}, {name: "delete"}} {
		e.press(k)
	}
	if want := "ne 🙂!"; e.text() != want {
		t.Errorf("got %q, want %q", e.text(), want)
	}
}

func TestFuzzyPrefersLettersThatAreTogether(t *testing.T) {
	together, hits, _ := fuzzy("Tax", "Test the tax rules")
	apart, _, found := fuzzy("Tax", "Start a fix")
	if _, _, backwards := fuzzy("xat", "tax"); !found || backwards || together <= apart || !slices.Equal(hits, []int{9, 10, 11}) {
		t.Errorf("scores %d and %d, hits %v", together, apart, hits)
	}
}

func TestANewTaskIsForTheNearestRepository(t *testing.T) {
	outer := t.TempDir()
	inner, unknown := filepath.Join(outer, "inner"), filepath.Join(outer, "unknown")
	if err := os.MkdirAll(filepath.Join(unknown, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	o := fleet.Overview{Projects: []op.Project{{ID: "i", Name: "inner", Path: inner, Workspace: "w"}, {ID: "o", Name: "outer", Path: outer, Workspace: "w"}}}
	for here, want := range map[string]string{outer + "/src": "outer", inner + "/src": "inner", unknown + "/src": unknown + "/src", "": "inner"} {
		m := showing(t, here, o)
		if m.newTask(); m.task.action().Target != want {
			t.Errorf("in %q it is for %q, want %q", here, m.task.action().Target, want)
		}
	}
}

func TestMarkdownDropsOnlyMarks(t *testing.T) {
	text := "```a``` b\n````md c\n```\n```` d\n````\ne"
	if got, want := screen.Frame(markdown(text, 80), false), "``a`` b\nmd c\n│ ```\n│ ```` d\ne"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := hostile().Draw(t, "text")
		if got := screen.Frame(markdown(text, 40), false); strings.Count(got, "o") != strings.Count(text, "o") {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

// With no second read the test ends as a deadlock.
func TestAFailedOverviewIsReadAgainWithNoEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, updates := showing(t, "/", fleet.Overview{}), make(chan update, 1)
		m.post = func(u update) { updates <- u }
		m.changed(fleet.Change{})
		for range 3 {
			m.lost = nil
			if (<-updates)(); m.lost == nil {
				t.Fatal("the failure is not shown")
			}
		}
	})
}

func shop(sessions ...op.Session) fleet.Overview {
	for i := range sessions {
		sessions[i].Project = "shop"
	}
	return fleet.Overview{Projects: []op.Project{{ID: "p", Name: "shop", Workspace: "w"}}, Sessions: sessions}
}

func TestADraftStaysWithWhatItIsFor(t *testing.T) {
	m := showing(t, "/", shop(op.Session{ID: "s", Title: "Carts"}))
	reopen := func(name, words, want string) {
		t.Helper()
		m.press(key{name: name})
		if got := m.dialog.(*composer).text(); got != want {
			t.Errorf("%s has the draft %q, want %q", name, got, want)
		}
		m.press(key{text: words})
		m.press(key{name: "esc"})
	}
	reopen("r", "Go on", "")
	m.overview.Sessions[0].Title = "Baskets"
	reopen("r", "", "Go on")

	m.pane.onDiff = true
	m.pane.diff.fill(fleet.Diff{Files: []fleet.File{{Path: "a", Lines: []fleet.Line{{Mark: "+", New: 10}, {Mark: "+", New: 50}}}}}, nil)
	m.pane.diff.move(1)
	reopen("c", "Too short", "")
	m.pane.diff.move(1)
	reopen("c", "", "")
	m.pane.diff.move(-1)
	reopen("c", "", "Too short")
}

func TestOnlyKeysThatWorkAreOffered(t *testing.T) {
	for state, want := range map[op.SessionState]string{op.Idle: "Press r", op.Archived: "Press s"} {
		if frame := screen.Frame(showing(t, "/", shop(op.Session{ID: "s", State: state})).draw(), false); !strings.Contains(frame, want) {
			t.Errorf("%q is not in:\n%s", want, frame)
		}
	}
	for state, want := range map[op.RoutineState]bool{op.RoutineActive: true, op.RoutinePaused: true, op.RoutineDisabled: false, op.RoutineProposed: false} {
		o := shop()
		o.Routines = []op.RoutineSummary{{ID: "r", Project: "shop", State: state}}
		if got := slices.ContainsFunc(showing(t, "/", o).commands(), func(c command) bool { return c.key == "R" || c.key == "p" }); got != want {
			t.Errorf("a Routine that is %s has keys: %t", state, got)
		}
	}
}

func TestRevealUnfoldsOnlyWhatHidesTheRow(t *testing.T) {
	o := shop(op.Session{ID: "a"}, op.Session{ID: "a1", Parent: "a"}, op.Session{ID: "b"}, op.Session{ID: "b1", Parent: "b"})
	l := list{folded: map[string]bool{"p": true, "a": true, "b": true}}
	if l.reveal(o, "new") || len(l.folded) != 3 {
		t.Errorf("a row that is not there left the folds %v", l.folded)
	}
	if !l.reveal(o, "b1") || l.selected().Key != "b1" || !l.folded["a"] {
		t.Errorf("%q is selected, with the folds %v", l.selected().Key, l.folded)
	}
}
