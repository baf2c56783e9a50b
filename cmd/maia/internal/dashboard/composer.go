package dashboard

import (
	"fmt"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// draft is words that outlast their dialog, until they have been sent.
type draft struct {
	editor
	// unanswered is the last try, if it may have been applied. Sending the same again reuses its ID.
	unanswered fleet.Action
}

func (m *model) draft(name string) *draft {
	if m.drafts[name] == nil {
		m.drafts[name] = &draft{}
	}
	return m.drafts[name]
}

// send does an action with a draft's words, which come back if it fails.
func (m *model) send(d *draft, a fleet.Action) {
	words := d.text()
	if strings.TrimSpace(words) == "" {
		return
	}
	if a.ID = d.unanswered.ID; a != d.unanswered {
		a.ID = client.NewCommandID()
	}
	m.dialog, *d = nil, draft{}
	m.do(a, func(err error) {
		if err != nil {
			d.before, d.unanswered = words+d.before, when(op.Is(err, op.OutcomeUnknown), a)
		}
	})
}

// composer takes a prompt, an answer or a comment.
type composer struct {
	*draft
	title  string
	action fleet.Action
	// about is what the words are for, and phrase turns them into the action's text.
	about  func(width int) []row
	phrase func(words string) string
	window window
}

// compose has one draft for each target, and for each place within it.
func (m *model) compose(title string, a fleet.Action, about func(width int) []row, place ...any) *composer {
	c := &composer{draft: m.draft(fmt.Sprintln(a.Target, a.Task, place)), title: title, action: a, about: about, phrase: strings.TrimSpace}
	m.dialog = c
	return c
}

// prompting is the action that gives a Session a prompt. A stopped one takes it only as it resumes.
func prompting(s op.Session) fleet.Action {
	return fleet.Action{Kind: either(s.State == op.Stopped, fleet.Resume, fleet.Send), Target: s.ID}
}

func (m *model) comment(s op.Session) {
	line, ok := m.pane.diff.selected()
	if !ok {
		m.notice.said = yellow.Of("Move to a line of a file first.")
		return
	}
	about := func(width int) []row { return line.layOut(m.theme, width, false) }
	m.compose("Comment on "+line.file.Path, prompting(s), about, line.file.Path, line.Old, line.New).phrase = func(words string) string {
		return fleet.Comment(line.file.Path, *line.Line, words)
	}
}

func (c *composer) filled() fleet.Action {
	a := c.action
	a.Text = c.phrase(c.text())
	return a
}

func (c *composer) command() string { return c.filled().Command() }

func (c *composer) hints() []hint {
	return []hint{{"enter", "send"}, {"ctrl+j", "new line"}, {"esc", "keep as a draft"}}
}

func (c *composer) press(m *model, k key) {
	switch k.name {
	case "enter":
		m.send(c.draft, c.filled())
	case "up", "down", "pgup", "pgdown":
		c.window.press(k)
	default:
		c.editor.press(k)
	}
}

func (c *composer) draw(_ *model, width, most int) []row {
	b, rows := box{title: row{bold.Of(c.title)}, edge: blue}, c.editor.draw(blue.Of("❯ "), "", width-inset, most/3, true)
	if c.about != nil {
		rows = append(c.window.draw(documentOf(c.about(width-inset)), most-2-len(rows)), rows...)
		b.foot = when(!c.window.atEnd, row{yellow.Of("↓ more")})
	}
	return b.around(rows, width, len(rows)+2)
}
