package dashboard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/view"
)

// diff is a Session's unmerged work, with a cursor on one line.
type diff struct {
	fleet.Diff
	lines []diffLine
	at    int
	// version says what the Session had done when the diff was last asked for.
	version string
	loaded  bool
	failed  error
	reading refresher
	window  window
}

// diffLine is a line of a file, or its heading when Line is nil.
type diffLine struct {
	*fleet.Line
	file *fleet.File
}

func (p *pane) readDiff(m *model, version string) {
	if version == p.diff.version {
		return
	}
	p.diff.version = version
	refresh(m, &p.diff.reading, func() func() (fleet.Diff, error) {
		return func() (fleet.Diff, error) { return m.fleet.Diff(p.ctx, p.subject) }
	}, p.diff.fill)
}

func (d *diff) fill(read fleet.Diff, err error) {
	d.Diff, d.failed, d.loaded, d.lines = read, err, true, nil
	for f := range read.Files {
		file := &read.Files[f]
		d.lines = append(d.lines, diffLine{file: file})
		for l := range file.Lines {
			d.lines = append(d.lines, diffLine{&file.Lines[l], file})
		}
	}
	d.move(0)
}

func (d *diff) move(by int) { d.at = max(min(d.at+by, len(d.lines)-1), 0) }

func (d *diff) press(k key) {
	by := map[string]int{"]": 1, "[": -1}[k.name]
	if by == 0 {
		d.move(step(k, d.window.height))
		return
	}
	for i := d.at + by; i >= 0 && i < len(d.lines); i += by {
		if d.lines[i].Line == nil {
			d.at, d.window.top = i, place{item: i}
			return
		}
	}
}

// selected is the line under the cursor, if that is one of a file's.
func (d *diff) selected() (line diffLine, ok bool) {
	if d.at < len(d.lines) {
		line = d.lines[d.at]
	}
	return line, line.Line != nil && line.Mark != "@"
}

func (d *diff) draw(t theme, width, height int, focused bool) (rows []row, foot row) {
	switch {
	case !d.loaded:
		return nil, row{dim.Of("reading…")}
	case d.failed != nil:
		return captured(width, failure(d.failed)), nil
	case len(d.lines) == 0:
		return []row{{dim.Of("No changes to merge.")}}, nil
	}
	laidOut := map[int][]row{}
	all := document{len(d.lines), func(i int) []row {
		if laidOut[i] == nil {
			laidOut[i] = slices.Concat(when(i > 0 && d.lines[i].Line == nil, []row{nil}), d.lines[i].layOut(t, width, focused && i == d.at))
		}
		return laidOut[i]
	}}
	d.window.keep(all, d.at, height)
	return d.window.draw(all, height), row{
		yellow.Of(when(d.Cut, "too large to show in full · ")), dim.Of(view.Dotted(path.Base(d.lines[d.at].file.Path), d.Summary)),
	}
}

// longestLine bounds what is shown of one line, which may be a whole minified file.
const longestLine = 1000

func (l diffLine) layOut(t theme, width int, selected bool) []row {
	if l.Line == nil {
		name := row{bold.Of(when(l.file.From != "", l.file.From+" → ") + l.file.Path), dim.Of("  " + string(l.file.Change))}
		size := either(l.file.Binary, row{dim.Of("binary")}, row{green.F("+%d", l.file.Additions), red.F(" -%d", l.file.Deletions)})
		return []row{t.cursor(spread(name, size, width-1), width, selected)}
	}
	if l.Mark == "@" {
		return []row{t.cursor(row{dim.With(cyan).Of(l.Text)}, width, selected)}
	}
	text := highlight(strings.ToValidUTF8(l.Text[:min(len(l.Text), longestLine)], ""))
	if extension := path.Ext(l.file.Path); extension == ".md" || extension == ".txt" {
		for i := range text {
			text[i].Style = plain
		}
	}
	if more := len(l.Text) - longestLine; more > 0 {
		text = append(text, yellow.F(" … %s", view.Count(more, "more byte")))
	}
	mark, background := plain.Of("  "), plain
	switch l.Mark {
	case "+":
		mark, background = green.Of("+ "), t.added
	case "-":
		mark, background = red.Of("- "), t.removed
	}
	number := fmt.Sprintf("%4d ", either(l.New > 0, l.New, l.Old))
	rows := hang(mark, dim.Of("↳ "), text, width-1-len(number))
	for i := range rows {
		line := slices.Concat(row{dim.Of(either(i == 0, number, strings.Repeat(" ", len(number))))}, rows[i])
		rows[i] = t.cursor(line, width, selected).Fill(width).With(when(!selected, background))
	}
	return rows
}
