package dashboard

import (
	"slices"
	"strings"

	"github.com/charmbracelet/colorprofile"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
)

type row = screen.Row

// Text has the terminal's own colours, so it suits any scheme.
const (
	plain  = screen.Plain
	bold   = screen.Bold
	dim    = screen.Dim
	red    = screen.Red
	green  = screen.Green
	yellow = screen.Yellow
	blue   = screen.Blue
	purple = screen.Purple
	cyan   = screen.Cyan
	// caret looks plain. It marks where the terminal's cursor goes.
	caret screen.Style = "39"
)

// theme has the backgrounds. Each only repeats what a mark says, so a terminal may lack them.
type theme struct{ selected, added, removed screen.Style }

func themeFor(profile colorprofile.Profile, dark bool) theme {
	switch {
	case profile == colorprofile.TrueColor && dark:
		return theme{"48;2;44;50;68", "48;2;24;48;36", "48;2;60;30;36"}
	case profile == colorprofile.TrueColor:
		return theme{"48;2;222;228;240", "48;2;222;246;226", "48;2;255;228;226"}
	case profile == colorprofile.ANSI256 && dark:
		return theme{"48;5;237", "48;5;22", "48;5;52"}
	case profile == colorprofile.ANSI256:
		return theme{"48;5;254", "48;5;194", "48;5;224"}
	}
	return theme{}
}

// cursor is a row of this width with the mark and the background of a selection, if it is selected.
func (t theme) cursor(r row, width int, selected bool) row {
	if selected {
		return slices.Concat(row{blue.Of("▌")}, r).Fill(width).With(t.selected)
	}
	return slices.Concat(row{plain.Of(" ")}, r)
}

func when[T any](condition bool, value T) (otherwise T) {
	if condition {
		return value
	}
	return otherwise
}

func either[T any](condition bool, value, otherwise T) T {
	if condition {
		return value
	}
	return otherwise
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text[:min(len(text), 400)]), " ")
}

// spread puts two rows at the two ends of one. The left gives way.
func spread(left, right row, width int) row {
	right = right.Cut(width * 2 / 3)
	return slices.Concat(left.Cut(width-right.Width()-1).Fill(width-right.Width()), right)
}

// hang wraps a row after a margin, which is first on its first line and rest on the others.
func hang(first, rest screen.Span, r row, width int) []row {
	rows := r.Wrap(width - row{first}.Width())
	for i := range rows {
		rows[i] = slices.Concat(row{either(i == 0, first, rest)}, rows[i])
	}
	return rows
}

// quoted puts a margin before each line of what an agent wrote, so that none can pass for Maia's own.
func quoted(margin screen.Style, text screen.Span, width int) []row {
	return hang(margin.Of("┃ "), margin.Of("┃ "), row{text}, width)
}

// captured is a view of the CLI's, wrapped to a width.
func captured(width int, draw func(*screen.Screen)) (rows []row) {
	for _, line := range screen.Capture(width, draw) {
		rows = append(rows, line.Wrap(width)...)
	}
	return rows
}

// box is a border, with words set into it.
type box struct {
	title, corner, foot row
	edge                screen.Style
	// flush leaves out the padding, for rows that have a cursor's margin.
	flush bool
}

// inset is the width that a box's border and padding take.
const inset = 4

func (b box) around(content []row, width, height int) []row {
	if height < 2 {
		return make([]row, max(height, 0))
	}
	rows := []row{b.rule("╭", b.title, b.corner, "╮", width)}
	padding := when(!b.flush, " ")
	for i := range height - 2 {
		var line row
		if i < len(content) {
			line = content[i]
		}
		rows = append(rows, slices.Concat(row{b.edge.Of("│" + padding)}, line.Fill(width-2-2*len(padding)), row{b.edge.Of(padding + "│")}))
	}
	return append(rows, b.rule("╰", nil, b.foot, "╯", width))
}

func (b box) rule(start string, left, right row, end string, width int) row {
	spaced := func(r row, room int) row {
		return when(r.Width() > 0 && room > 2, slices.Concat(row{plain.Of(" ")}, r.Cut(room-2), row{plain.Of(" ")}))
	}
	right = spaced(right, width*2/3)
	left = spaced(left, width-inset-right.Width())
	line := strings.Repeat("─", max(width-inset-left.Width()-right.Width(), 0))
	return slices.Concat(row{b.edge.Of(start + "─")}, left, row{b.edge.Of(line)}, right, row{b.edge.Of("─" + end)})
}
