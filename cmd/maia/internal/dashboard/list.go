package dashboard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// entry is a need, or a row of the tree.
type entry struct {
	fleet.Branch
	need *fleet.Need
	// hidden counts the rows that are folded into it.
	hidden int
}

func (e entry) session() string {
	if e.need != nil {
		return e.need.Session
	}
	return when(e.Session != nil, e.Key)
}

// list is the inbox and then the tree, under one cursor.
type list struct {
	entries     []entry
	needs, at   int
	folded      map[string]bool
	inbox, tree window
}

func (l *list) selected() entry {
	if l.at < len(l.entries) {
		return l.entries[l.at]
	}
	return entry{}
}

// fill keeps the cursor on its entry, or else on its Session, so that a key never lands on what has just moved under it.
func (l *list) fill(o fleet.Overview) {
	was := l.selected()
	l.entries, l.needs = nil, len(o.Inbox)
	for _, need := range o.Inbox {
		l.entries = append(l.entries, entry{Key: "need " + need.Key, need: &need})
	}
	for _, branch := range o.Tree() {
		if last := len(l.entries) - 1; last >= 0 && l.folded[l.entries[last].Key] && branch.Depth > l.entries[last].Depth {
			l.entries[last].hidden++
		} else {
			l.entries = append(l.entries, entry{Branch: branch})
		}
	}
	_ = l.find(func(e entry) bool { return e.Key == was.Key }) ||
		l.find(func(e entry) bool { return was.session() != "" && e.session() == was.session() }) ||
		l.find(func(e entry) bool { return was.Key == "" && e.Workspace == "" && e.Project == nil })
	l.move(0)
}

func (l *list) find(wanted func(entry) bool) bool {
	i := slices.IndexFunc(l.entries, wanted)
	if i >= 0 {
		l.at = i
	}
	return i >= 0
}

// reveal selects a row of the tree, and unfolds what hides it.
func (l *list) reveal(o fleet.Overview, key string) bool {
	depth := 0
	for _, branch := range slices.Backward(o.Tree()) {
		if branch.Key == key {
			depth = branch.Depth
		} else if branch.Depth < depth {
			depth = branch.Depth
			delete(l.folded, branch.Key)
		}
	}
	l.fill(o)
	return l.find(func(e entry) bool { return e.Key == key })
}

func (l *list) move(by int) { l.at = max(min(l.at+by, len(l.entries)-1), 0) }

func (l *list) fold(o fleet.Overview) {
	if e := l.selected(); e.hidden > 0 || l.at+1 < len(l.entries) && l.entries[l.at+1].Depth > e.Depth {
		l.folded[e.Key] = e.hidden == 0
		l.fill(o)
	}
}

func (l *list) nextNeed() {
	if l.needs > 0 {
		l.at = when(l.at+1 < l.needs, l.at+1)
	}
}

// roomy is the width at which a row has space for its Session's latest words.
const roomy = 64

func (m *model) drawList(width, height int) []row {
	l, inner := &m.list, width-3
	part := func(w *window, b box, first, count, height int, rows func(entry) []row) []row {
		at := l.at - first
		d := document{count, func(i int) []row {
			lines := rows(l.entries[first+i])
			for n := range lines {
				lines[n] = m.theme.cursor(lines[n], width-2, i == at)
			}
			return lines
		}}
		holds := at >= 0 && at < count
		if holds {
			w.keep(d, at, height-2)
		}
		content := w.draw(d, height-2)
		if !w.atEnd {
			b.foot = row{dim.Of("↓ more")}
		}
		b.edge, b.flush = either(holds && !m.inPane && m.dialog == nil, blue, dim), true
		return b.around(content, width, height)
	}
	most := max(height/2-2, 1)
	tall := width < roomy && 2*l.needs <= most
	var rows []row
	if l.needs > 0 {
		title := box{title: row{bold.With(yellow).Of("Needs you")}, corner: row{yellow.Of(strconv.Itoa(l.needs))}}
		rows = part(&l.inbox, title, 0, l.needs, min(l.needs*either(tall, 2, 1), most)+2, func(e entry) []row { return needRows(*e.need, inner-1, tall) })
	}
	title := box{title: row{bold.Of("Fleet")}, corner: row{dim.Of(when(m.overview.More, "/ finds older Sessions"))}}
	if len(l.entries) == l.needs {
		title.edge = dim
		return append(rows, title.around(when(m.loaded, row{dim.Of("\nNo Sessions yet. "), bold.Of("n"), dim.Of(" starts a task.")}.Wrap(width-inset)), width, height-len(rows))...)
	}
	return append(rows, part(&l.tree, title, l.needs, len(l.entries)-l.needs, height-len(rows), func(e entry) []row {
		name, words, state := branchCells(e)
		return []row{spread(append(name, dim.Of(when(width >= roomy, "  "+words))), row{state}, inner-1)}
	})...)
}

// badge is the mark and the colour of a need.
func badge(kind fleet.NeedKind) screen.Span {
	switch op.Attention(kind) {
	case op.HasFinished:
		return green.Of("✓ ")
	case op.HasFailed, op.CannotLand, op.MissedGoal:
		return red.Of("✗ ")
	case op.NeedsAnswer, op.Attention(fleet.StepNeed):
		return purple.Of("? ")
	}
	return yellow.Of("! ")
}

func needRows(need fleet.Need, width int, tall bool) []row {
	mark := badge(need.Kind)
	name, word := row{mark, when(need.Blocks, bold).Of(need.Title)}, row{mark.Style.Of(need.Word)}
	if tall {
		return []row{spread(name, word, width), spread(row{dim.Of("  " + cmp.Or(oneLine(need.Text), need.Project))}, row{dim.Of(view.Clock(need.Since))}, width)}
	}
	return []row{spread(append(name, dim.Of(when(width >= roomy, "  "+oneLine(need.Text)))), word, width)}
}

// standing is a Session's mark, and a word for it.
func standing(s op.Session) (mark screen.Span, word string) {
	switch {
	case s.Attention != "":
		return badge(fleet.NeedKind(s.Attention)), fleet.Word(s.Attention)
	case s.State == op.Running || s.State == op.Checking || s.State == op.InMergeQueue:
		return cyan.Of("● "), string(s.State)
	case s.State == op.Idle && s.Merged != "":
		return dim.Of("◆ "), "merged"
	case s.State == op.Queued:
		return blue.Of("○ "), string(s.State)
	}
	return dim.Of("· "), string(s.State)
}

// branchCells are a row of the tree: what it is, its latest words, and its state.
func branchCells(e entry) (name row, words string, state screen.Span) {
	name = row{plain.Of(strings.Repeat(" ", min(e.Depth, 2)) + strings.Repeat("  ", max(e.Depth-3, 0))), dim.Of(when(e.Depth > 2, "└ "))}
	arrow := dim.Of(either(e.hidden > 0, "▸ ", "▾ "))
	switch {
	case e.Session != nil:
		mark, word := standing(*e.Session)
		name, state = append(name, mark, plain.Of(view.Title(*e.Session))), mark.Style.Of(word)
		words = oneLine(cmp.Or(e.Session.Waiting, cmp.Or(e.Session.Turn, &op.Turn{}).Progress))
	case e.Routine != nil:
		name, words = append(name, blue.Of("↻ "), plain.Of(e.Routine.Name)), e.Routine.Trigger
		if state = dim.Of(string(e.Routine.State)); e.Routine.State == op.RoutineActive && !e.Routine.Next.IsZero() {
			state.Text = "next " + view.Clock(e.Routine.Next)
		}
	case e.Project != nil:
		name = append(name, arrow, bold.Of(e.Project.Name))
	default:
		name = append(name, arrow, dim.Of(e.Workspace))
	}
	if e.hidden > 0 {
		state.Text += " +" + strconv.Itoa(e.hidden)
	}
	return name, words, state
}
