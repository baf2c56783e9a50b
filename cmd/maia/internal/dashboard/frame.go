package dashboard

import (
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
)

// From sideBySide columns on, the list and the pane are both in sight.
const sideBySide, leastWidth, leastHeight = 100, 40, 12

// leastPane is the fewest rows that are worth showing above a dialog.
const leastPane = 6

// View implements tea.Model.
func (m *model) View() tea.View {
	rows := m.draw()
	v := tea.NewView(screen.Frame(rows, m.profile > colorprofile.ASCII))
	v.AltScreen, v.WindowTitle = true, "maia"+when(m.list.needs > 0, " ("+strconv.Itoa(m.list.needs)+")")
	for y, r := range rows {
		if i := caretIn(r); i >= 0 {
			v.Cursor = tea.NewCursor(r[:i].Width(), y)
		}
	}
	return v
}

func (m *model) tooSmall() bool { return m.width < leastWidth || m.height < leastHeight }

func (m *model) draw() []row {
	if m.tooSmall() {
		return []row{row{dim.F("It needs %d×%d.", leastWidth, leastHeight)}.Cut(m.width)}
	}
	height := m.height - 3
	listWidth := when(m.width >= sideBySide, min(max(m.width/3, 36), 56))
	width := m.width - listWidth
	var docked, body []row
	if m.dialog != nil {
		docked = m.dialog.draw(m, width, height)
	}
	switch room := height - len(docked); {
	case room < leastPane:
		body = make([]row, room)
	case listWidth > 0 || m.inPane:
		body = m.drawPane(width, room)
	default:
		body = m.drawList(width, room)
	}
	body = append(body, docked...)
	if listWidth > 0 {
		for i, left := range m.drawList(listWidth, height) {
			body[i] = slices.Concat(left, body[i])
		}
	}
	return slices.Concat([]row{m.header()}, body, []row{m.status().Cut(m.width), m.hints()})
}

func counts(o fleet.Overview) row {
	needs := dim.Of("nothing needs you")
	if n := len(o.Inbox); n > 0 {
		needs = bold.With(yellow).F("%d %s you", n, either(n == 1, "needs", "need"))
	}
	return when(o.Node.Slots > 0, row{
		needs, dim.Of(" · "), either(o.Node.Running > 0, cyan, dim).F("%d running", o.Node.Running),
		dim.Of(when(o.Node.Queued > 0, " · ")), blue.Of(when(o.Node.Queued > 0, strconv.Itoa(o.Node.Queued)+" queued")),
	})
}

func spentToday(o fleet.Overview) string {
	return when(view.Spent(o.Today.Usage) != "", view.Spent(o.Today.Usage)+" today")
}

// header gives up the load before it cuts the counts.
func (m *model) header() row {
	left, today := append(row{bold.With(blue).Of(" ◆ maia   ")}, counts(m.overview)...), spentToday(m.overview)
	if m.lost != nil {
		return spread(left, row{bold.With(red).Of("reconnecting… ")}, m.width)
	}
	slots := when(m.loaded, strconv.Itoa(m.overview.Node.Live)+"/"+view.Count(m.overview.Node.Slots, "slot"))
	for _, load := range []string{view.Dotted(slots, today), today} {
		if right := (row{dim.Of(load + " ")}); left.Width()+right.Width()+2 <= m.width {
			return spread(left, right, m.width)
		}
	}
	return left.Cut(m.width)
}

// notice is what came of the last action. It stays until the next key.
type notice struct {
	said    screen.Span
	command string
}

// status has the command line for what was just done, is about to be done, or is in sight.
func (m *model) status() row {
	said, command := m.notice.said, m.notice.command
	switch {
	case said.Text != "":
	case m.lost != nil:
		said = red.Of(view.Dotted(m.lost.Message, m.lost.Hint))
	case m.dialog != nil:
		command = m.dialog.command()
	default:
		command = m.paneCommand()
	}
	return row{plain.Of(" "), said, plain.Of(when(said.Text != "", "  ")), dim.Of(when(command != "", "$ "+command))}
}

// hint is a key, and a word for what it does.
type hint struct{ key, word string }

func hintRow(hints []hint, width int) (r row) {
	for _, h := range hints {
		if more := (row{bold.With(blue).Of(h.key), dim.Of(" " + h.word + "  ")}); r.Width()+more.Width()-2 <= width {
			r = append(r, more...)
		}
	}
	if len(r) > 0 {
		r[len(r)-1].Text = r[len(r)-1].Text[:len(r[len(r)-1].Text)-2]
	}
	return r
}

func (m *model) hints() row {
	margin := row{plain.Of(" ")}
	if m.dialog != nil {
		return append(margin, hintRow(m.dialog.hints(), m.width-1)...)
	}
	hints := []hint{either(m.inPane, hint{"esc", "back"}, hint{"enter", "open"})}
	for _, c := range m.commands() {
		if c.word != "" {
			hints = append(hints, hint{c.key, c.word})
		}
	}
	help := append(hintRow([]hint{{"?", "keys"}}, m.width), margin...)
	return spread(append(margin, hintRow(hints, m.width-help.Width()-3)...), help, m.width)
}
