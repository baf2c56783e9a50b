package dashboard

import (
	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// dialog is a box under the pane that has the keys until it closes. It keeps its target, whatever the list does meanwhile.
type dialog interface {
	press(*model, key)
	draw(m *model, width, mostRows int) []row
	hints() []hint
	// command is the same thing from a shell.
	command() string
}

// scrolled is a box that is as tall as its rows, if it may be.
func scrolled(b box, w *window, rows []row, width, most int) []row {
	height := either(len(rows)+2+leastPane > most, most, len(rows)+2)
	content := w.draw(documentOf(rows), height-2)
	if !w.atEnd {
		b.foot = row{yellow.F("↓ %s", view.Count(len(rows)-w.top.item-len(content), "more line"))}
	}
	return b.around(content, width, height)
}

// do carries an action out, and calls then with what came of it.
func (m *model) do(a fleet.Action, then func(err error)) {
	m.notice = notice{cyan.Of("…"), a.Command()}
	inBackground(m, func() (fleet.Done, error) { return m.fleet.Do(m.ctx, a) }, func(done fleet.Done, err error) {
		if then != nil {
			then(err)
		}
		if err != nil {
			m.refuse(a, err)
			return
		}
		if m.notice = (notice{green.Of("✓ " + done.Said), done.Command}); done.Session != "" {
			m.goTo(done.Session)
		}
	})
}

// refuse shows an error in full, unless the person has begun something else.
func (m *model) refuse(a fleet.Action, err error) {
	if m.notice = (notice{}); m.dialog == nil {
		m.dialog = &page{title: "That did not work", line: a.Command(), report: report{drawing: failure(err)}}
	} else {
		m.notice = notice{red.Of("✗ " + op.AsError(err).Message), a.Command()}
	}
}

// confirmation takes a capital Y, which words typed into the wrong window are unlikely to hold, and only once its last
// line has been on the screen.
type confirmation struct {
	title  string
	action fleet.Action
	// about is nil until the preview has come.
	about  func(width int) []row
	window window
	seen   bool
}

func (m *model) confirm(title string, a fleet.Action) {
	c := &confirmation{title: title, action: a}
	if m.dialog = c; !a.Consequential() {
		c.about = func(width int) []row { return row{plain.Of(title + "?")}.Wrap(width) }
		return
	}
	inBackground(m, func() (op.Preview, error) { return m.fleet.Preview(m.ctx, a) }, func(preview op.Preview, err error) {
		c.action.Confirmation = preview.Confirmation
		c.about = func(width int) []row { return captured(width, func(s *screen.Screen) { view.Preview(s, preview) }) }
		if err != nil && m.dialog == c {
			m.dialog = nil
			m.refuse(a, err)
		}
	})
}

func (c *confirmation) command() string { return c.action.Command() }

func (c *confirmation) hints() []hint {
	return []hint{either(c.seen, hint{"Y", "confirm"}, hint{"↓", "read to the end"}), {"esc", "cancel"}}
}

func (c *confirmation) press(m *model, k key) {
	switch {
	case k.name == "Y" && c.seen:
		m.dialog = nil
		m.do(c.action, nil)
	case k.name == "Y" || k.name == "y" || k.name == "enter":
		m.notice.said = yellow.Of(either(c.seen, "A capital Y confirms.", "Read to the end first."))
	case k.name == "n" || k.name == "q":
		m.dialog = nil
	default:
		c.window.press(k)
	}
}

func (c *confirmation) draw(_ *model, width, most int) []row {
	b := box{title: row{bold.With(yellow).Of(c.title)}, edge: yellow}
	if c.about == nil {
		return b.around([]row{{dim.Of("Asking the Node what it would do…")}}, width, 3)
	}
	b.foot = hintRow([]hint{{"Y", "confirm"}, {"esc", "cancel"}}, width)
	rows := scrolled(b, &c.window, c.about(width-inset), width, most)
	c.seen = c.seen || c.window.atEnd
	return rows
}
