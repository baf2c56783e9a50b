package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// pane shows what is selected: a Session's timeline or diff, or a report on anything else.
type pane struct {
	subject string
	ctx     context.Context
	leave   context.CancelFunc

	timeline timeline
	diff     diff
	onDiff   bool
	report   report
}

// followSelection keeps the pane on what is selected, and ends the reads of the one before.
func (m *model) followSelection() {
	selected := m.list.selected()
	if subject := cmp.Or(selected.session(), selected.Key); subject != m.pane.subject {
		m.pane.leave()
		p := &pane{subject: subject, timeline: newTimeline()}
		p.ctx, p.leave = context.WithCancel(m.ctx)
		if m.pane = p; selected.session() != "" {
			go func() {
				for revision := range m.fleet.Timeline(p.ctx, subject) {
					m.post(func() { p.timeline.apply(revision) })
				}
			}()
		} else if selected.Routine != nil {
			p.report.source = routineReport(subject)
			p.report.read(m)
		}
	}
	if s := m.session(); s != nil && m.pane.onDiff && m.lost == nil {
		turn := cmp.Or(s.Turn, &op.Turn{})
		m.pane.readDiff(m, fmt.Sprint(s.Base, s.Merged, s.Revision, turn.ID, turn.State, m.pane.timeline.steps))
	}
}

func (p *pane) press(m *model, k key) {
	switch {
	case m.list.selected().session() == "":
		p.report.window.press(k)
	case p.onDiff:
		p.diff.press(k)
	default:
		p.timeline.window.press(k)
	}
}

func (m *model) paneCommand() string {
	switch selected := m.list.selected(); {
	case selected.session() != "" && m.pane.onDiff:
		return view.SessionCommand("diff", selected.session())
	case selected.need != nil:
		return selected.need.Command
	case selected.Session != nil:
		return view.SessionCommand("attach", selected.Key)
	case selected.Routine != nil:
		return "maia routine show " + selected.Key
	case selected.Project != nil:
		return "maia session list --project " + op.Quote(selected.Project.Name)
	}
	return "maia dashboard --plain"
}

func (m *model) drawPane(width, height int) []row {
	b, selected := box{edge: either(m.inPane && m.dialog == nil, blue, dim)}, m.list.selected()
	var rows []row
	switch inner := width - inset; {
	case selected.session() != "":
		return m.drawSession(b, width, height)
	case selected.need != nil:
		mark := badge(selected.need.Kind)
		b.title = row{mark, bold.Of(selected.need.Title)}
		rows = slices.Concat(quoted(mark.Style, plain.Of(selected.need.Text), inner), []row{nil}, row{dim.Of("$ "), cyan.Of(selected.need.Command)}.Wrap(inner))
	case selected.Routine != nil:
		b.title, rows = row{blue.Of("↻ "), bold.Of("Routine")}, m.pane.report.rows(inner)
	case selected.Key != "":
		b.title, rows = m.group(selected, inner)
	case m.loaded:
		b.title, rows = row{bold.Of("Welcome")}, row{
			plain.Of("\nEach task becomes a Session: an agent in a git worktree and a sandbox of its own. Your checkout changes only when you merge.\n\n"),
			bold.With(blue).Of("n"), plain.Of(" starts one in this folder's repository.\n"), bold.With(blue).Of("?"), plain.Of(" lists the keys."),
		}.Wrap(inner)
	}
	return b.around(m.pane.report.window.draw(documentOf(rows), height-2), width, height)
}

// group lists the Sessions of a Project or a Workspace, with their latest words.
func (m *model) group(e entry, width int) (title row, rows []row) {
	title = row{dim.Of("Workspace "), bold.Of(e.Workspace)}
	if e.Project != nil {
		title, rows = row{dim.Of("Project "), bold.Of(e.Project.Name)}, append(row{dim.Of(e.Project.Path)}.Wrap(width), nil)
	}
	tree := m.overview.Tree()
	for _, branch := range tree[slices.IndexFunc(tree, func(b fleet.Branch) bool { return b.Key == e.Key })+1:] {
		if branch.Depth <= e.Depth {
			break
		}
		name, words, state := branchCells(entry{Branch: branch})
		rows = append(rows, spread(append(name, dim.Of("  "+words)), row{state}, width))
	}
	return title, rows
}

func (m *model) drawSession(b box, width, height int) []row {
	p, s, inner := m.pane, *cmp.Or(m.session(), &op.Session{ID: m.pane.subject}), width-inset
	mark, word := standing(s)
	tab := func(name string, open bool) screen.Span {
		return either(open, bold.With(blue).Of("["+name+"]"), dim.Of(name))
	}
	b.title, b.corner = row{mark, bold.Of(view.Title(s))}, row{tab("Timeline", !p.onDiff), plain.Of(" "), tab("Diff", p.onDiff)}
	facts := view.Dotted(s.Project, strings.TrimSpace(cmp.Or(s.Agent, s.Executor)+" "+s.Model), s.Branch)
	head := []row{spread(row{mark.Style.Of(word), dim.Of(" · " + facts)}, row{dim.Of(view.Spent(s.Usage))}, inner)}
	if more := view.Standing(s); more != "" {
		head = append(head, row{dim.Of(more)})
	}
	var foot []row
	if m.dialog == nil && !p.onDiff {
		foot = m.drawWaiting(width, height/2+1)
	}
	height -= len(foot)
	if height > 10 {
		head = append(head, nil)
	}
	var content []row
	if room := height - 2 - len(head); p.onDiff {
		content, b.foot = p.diff.draw(m.theme, inner, room, m.inPane)
	} else {
		content, b.foot = p.timeline.draw(inner, room)
	}
	return append(b.around(append(head, content...), width, height), foot...)
}

// drawWaiting is the box under a timeline: the request that waits, or else the composer at rest.
func (m *model) drawWaiting(width, most int) []row {
	need := m.need()
	if need == nil || need.Kind == fleet.NeedKind(op.HasFinished) {
		archived := cmp.Or(m.session(), &op.Session{}).State == op.Archived
		return box{edge: dim}.around([]row{{blue.Of("❯ "), dim.Of(either(archived, "Press s to resume it", "Press r to write to the agent"))}}, width, 3)
	}
	mark := badge(need.Kind)
	b, rows := box{edge: mark.Style, title: row{mark, bold.Of(need.Word)}}, quoted(mark.Style, plain.Of(need.Text), width-inset)
	if r := need.Request; r != nil {
		b.title, rows = requestTitle(*r), requestRows(*r, width-inset)
		b.foot = hintRow(either(r.Question, []hint{{"r", "answer"}, {"D", "decline"}}, []hint{{"a", "approve"}, {"D", "deny"}}), width)
	}
	if room := most - 2; len(rows) > room {
		rows = append(rows[:room-1], row{dim.F("… %s", view.Count(len(rows)-room+1, "more line"))})
	}
	return b.around(rows, width, len(rows)+2)
}

func requestTitle(r op.Approval) row {
	return either(r.Question, row{bold.With(purple).Of("? The agent asks")}, row{bold.With(yellow).Of("! The agent asks to do this")})
}

// requestRows have every character of a request.
func requestRows(r op.Approval, width int) []row {
	rows := quoted(either(r.Question, purple, yellow), bold.Of(r.Text), width)
	if r.Reason != "" {
		rows = append(rows, quoted(dim, dim.Of("why: "+r.Reason), width)...)
	}
	for i, option := range r.Options {
		rows = append(rows, hang(bold.With(blue).F("%2d ", i+1), plain.Of("   "), row{plain.Of(option)}, width)...)
	}
	return append(rows, when(!r.Question, row{yellow.Of(r.Reach())}.Wrap(width))...)
}
