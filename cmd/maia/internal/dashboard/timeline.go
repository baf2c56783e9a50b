package dashboard

import (
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// timeline is a Session's conversation.
type timeline struct {
	entries []fleet.Entry
	places  map[string]int
	loaded  bool
	failed  *op.Error
	// steps counts the finished items that may have changed a file.
	steps    int
	unfolded bool
	window   window
	// laidOut has the rows of the entries that have been in sight, at this width.
	laidOut map[int][]row
	width   int
}

// mostLaidOut is more entries than any window shows.
const mostLaidOut = 500

func newTimeline() timeline {
	return timeline{places: map[string]int{}, laidOut: map[int][]row{}, window: window{follows: true, atEnd: true}}
}

func (t *timeline) apply(revision fleet.Revision) {
	t.loaded, t.failed = revision.Loaded, revision.Failed
	for _, e := range revision.Entries {
		if i, known := t.places[e.Key]; known {
			t.entries[i] = e
			delete(t.laidOut, i)
		} else {
			t.places[e.Key], t.entries = len(t.entries), append(t.entries, e)
		}
		if e.Step {
			t.steps++
		}
	}
}

func (t *timeline) toggleFolds() {
	t.unfolded = !t.unfolded
	clear(t.laidOut)
}

func (t *timeline) draw(width, height int) (rows []row, foot row) {
	switch {
	case t.failed != nil:
		return captured(width, failure(t.failed)), nil
	case !t.loaded:
		return nil, row{dim.Of("reading…")}
	case len(t.entries) == 0:
		return []row{{dim.Of("Nothing has happened yet.")}}, nil
	case width != t.width || len(t.laidOut) > mostLaidOut:
		t.width = width
		clear(t.laidOut)
	}
	rows = t.window.draw(document{len(t.entries), t.rows}, height)
	return rows, when(!t.window.atEnd, row{dim.F("%d of %d · G follows", t.window.top.item+1, len(t.entries))})
}

func (t *timeline) rows(i int) []row {
	rows, known := t.laidOut[i]
	if !known {
		if rows = t.layOut(t.entries[i]); i > 0 && len(rows) > 0 {
			rows = slices.Insert(rows, 0, nil)
		}
		t.laidOut[i] = rows
	}
	return rows
}

// foldedRows is how much of a step is shown until it is unfolded.
const foldedRows = 9

func (t *timeline) layOut(e fleet.Entry) []row {
	switch {
	case e.Request != nil:
		r := *e.Request
		outcome := dim.Of("  " + view.Dotted(string(r.State), r.Cause, oneLine(r.Answer)))
		return []row{spread(row{either(r.Question, purple.Of("? "), yellow.Of("! ")), plain.Of(oneLine(r.Text))}, row{outcome}, t.width)}
	case e.Item != nil && e.Item.Kind == op.PromptItem:
		return hang(bold.With(blue).Of("❯ "), plain.Of("  "), row{bold.Of(strings.TrimSpace(e.Item.Text))}, t.width)
	case e.Item != nil && e.Item.Kind == op.MessageItem:
		return indented(markdown(e.Item.Text+when(e.Live, "▍"), t.width-2))
	}
	rows := captured(t.width-2, func(s *screen.Screen) {
		(&view.Timeline{Screen: s, Full: t.unfolded}).Add(op.Record{Item: e.Item, Ended: e.Ended, Gap: e.Gap})
	})
	if hidden := len(rows) - foldedRows; hidden > 1 && !t.unfolded && e.Item != nil && e.Item.Kind != op.ErrorItem {
		rows = slices.Replace(rows, foldedRows/2, foldedRows/2+hidden, row{dim.F("  … %s (o unfolds)", view.Count(hidden, "more line"))})
	}
	if rows = indented(rows); e.Live && len(rows) > 0 {
		rows[0][0] = cyan.Of("● ")
	}
	return rows
}

func indented(rows []row) []row {
	for i := range rows {
		rows[i] = slices.Concat(row{plain.Of("  ")}, rows[i])
	}
	return rows
}
