package session

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// listAll follows a list's pages.
func (f *fixture) listAll(project string, in op.SessionListInput, pageSize int) (all []op.Session) {
	for in.Limit = pageSize; ; {
		page, err := f.store.Read(f.t.Context(), func(tx *store.Tx) (op.Page[op.Session], error) { return f.List(tx, operator, project, in) })
		f.check(err)
		if all = append(all, page.Items...); page.Next == nil {
			return all
		}
		in.Cursor = *page.Next
	}
}

func (f *fixture) change(id string, fn func(*journal.Change, Head) (op.Accepted, error)) {
	f.check(f.write(func(c *journal.Change) error { _, err := fn(c, Get(c.Tx, id)); return err }))
}

func (f *fixture) index() {
	f.check(f.write(func(c *journal.Change) error { indexTexts(c.Tx, 0); return nil }))
}

func (f *fixture) archive(c *journal.Change, h Head) (op.Accepted, error) {
	f.RecordArchive(c, h, "")
	return h.Accepted(), nil
}

func (f *fixture) reopen(c *journal.Change, h Head) (op.Accepted, error) {
	return f.resume(c, operator, op.SessionResumeInput{SessionTarget: target(h.ID)})
}

func (f *fixture) purge(c *journal.Change, h Head) (op.Accepted, error) {
	f.Purge(c, h)
	return h.Accepted(), nil
}

func TestASearchFindsWhatReadingEverySessionWould(t *testing.T) {
	// Few letters make texts meet. The others mean something to the index's own language, or end a string in C.
	title := rapid.StringOfN(rapid.RuneFrom([]rune("xxxyyXÜü \"*-\x00")), 1, 40, -1)
	rapid.Check(t, func(t *rapid.T) {
		f, titles := newFixture(t, 1), []string{"Task"}
		ids, projects := []string{f.create("")}, []string{f.origin.Project, f.addProject("/other")}
		onSome := func(fn func(*journal.Change, Head) (op.Accepted, error)) func(*rapid.T) {
			return func(t *rapid.T) { f.change(rapid.SampledFrom(ids).Draw(t, "session"), fn) }
		}
		newTitle := func(t *rapid.T) string {
			titles = append(titles, title.Draw(t, "title"))
			return titles[len(titles)-1]
		}
		t.Repeat(map[string]func(*rapid.T){
			"create": func(t *rapid.T) {
				f.origin.Title, f.origin.Project = newTitle(t), rapid.SampledFrom(projects).Draw(t, "project")
				ids = append(ids, f.create(""))
			},
			"rename": func(t *rapid.T) {
				title := newTitle(t)
				onSome(func(c *journal.Change, h Head) (op.Accepted, error) { retitle(c, h, title); return op.Accepted{}, nil })(t)
			},
			"archive": onSome(f.archive),
			"purge":   onSome(f.purge),
			"index":   func(*rapid.T) { f.index() },
			"resume":  onSome(f.reopen),
			"": func(t *rapid.T) {
				letters := []rune(rapid.SampledFrom(titles).Draw(t, "source"))
				from := rapid.IntRange(0, len(letters)-1).Draw(t, "from")
				text := string(letters[from:rapid.IntRange(from+1, len(letters)).Draw(t, "to")])
				within := rapid.SampledFrom(append(projects, "")).Draw(t, "within")
				state := rapid.SampledFrom([]op.SessionState{"", op.Idle, op.Archived}).Draw(t, "state")
				want := slices.DeleteFunc(f.listAll(within, op.SessionListInput{State: state}, op.MaxPageSize), func(s op.Session) bool {
					return !strings.Contains(strings.ToLower(s.Title+"\n"+s.Branch+"\n"+s.ID[len(idPrefix):]), strings.ToLower(text))
				})
				got := f.listAll(within, op.SessionListInput{State: state, Search: text}, 2)
				if !slices.EqualFunc(got, want, func(a, b op.Session) bool { return a.ID == b.ID }) {
					t.Fatalf("%q in state %q finds %v, and not %v", text, state, got, want)
				}
			},
		})
	})
}

func TestThePrefixOfIDsFindsEverySession(t *testing.T) {
	f := newFixture(t, 1)
	f.create("")
	f.index()
	f.create("")
	if found := f.listAll("", op.SessionListInput{Search: idPrefix}, 1); len(found) != 2 {
		t.Errorf("it finds %d of 2", len(found))
	}
}

func TestAPurgeLeavesNoTermOfATitle(t *testing.T) {
	f := newFixture(t, 1)
	// An index that was once large, and is now empty, is the hardest to clear.
	var earlier []string
	for range 20 {
		earlier = append(earlier, f.create(""))
		f.index()
	}
	f.change(earlier[0], f.purge)
	for _, id := range earlier {
		f.change(id, f.archive)
	}
	f.change(earlier[1], f.purge)
	const secret = "秘密鍵"
	f.origin.Title = "One two three four five six seven eight nine " + secret // too late for the branch, which stays
	id := f.create("")
	f.index()
	holdsSecret := func() bool {
		path := filepath.Join(t.TempDir(), "copy")
		f.check(f.store.CopyTo(t.Context(), path))
		data, err := os.ReadFile(path)
		f.check(err)
		return bytes.Contains(data, []byte(secret))
	}
	if !holdsSecret() {
		t.Fatal("the title was never stored")
	}
	f.change(id, f.purge)
	if holdsSecret() {
		t.Error("the database still holds the title")
	}
}

func TestFewSessionsWaitToBeIndexed(t *testing.T) {
	f := newFixture(t, 1)
	ids := make([]string, indexBatch+2)
	wantFew := func(after string) {
		if read(f, func(tx *store.Tx) bool { return unindexedPast.One(tx, indexBatch) }) {
			t.Errorf("more than a batch waits after %s", after)
		}
	}
	for i := range ids {
		ids[i] = f.create("")
	}
	wantFew("create")
	for _, step := range []struct {
		name   string
		change func(*journal.Change, Head) (op.Accepted, error)
	}{
		{"rename", func(c *journal.Change, h Head) (op.Accepted, error) { retitle(c, h, "New"); return h.Accepted(), nil }},
		{"stop", func(c *journal.Change, h Head) (op.Accepted, error) { f.stop(c, h); return h.Accepted(), nil }},
		{"archive", f.archive},
		{"resume", f.reopen},
	} {
		for _, id := range ids {
			f.change(id, step.change)
		}
		wantFew(step.name)
	}
}
