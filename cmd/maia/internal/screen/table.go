package screen

import (
	"slices"
	"strings"
)

// Row is one line of aligned cells.
type Row []Span

const (
	gap = 2
	// narrowest is what a column can shrink to, and still holds a short ID or a state.
	narrowest = 11
)

// Columns aligns rows after a margin, and cuts nothing. It suits paths and commands, which people copy.
func (s *Screen) Columns(margin string, rows ...Row) {
	for _, line := range align(rows, 0) {
		s.Line(append(Row{Plain.Of(margin)}, line...)...)
	}
}

// Table aligns rows under a heading. In a window, its widest columns shrink until each row fits on one line.
func (s *Screen) Table(heading []string, rows []Row) {
	var first Row
	for _, title := range heading {
		first = append(first, Dim.Of(title))
	}
	columns, _ := s.Size()
	for _, line := range align(append([]Row{first}, rows...), columns) {
		s.Fit(line...)
	}
}

// align pads cells to their columns, within a number of screen columns unless that is zero.
func align(rows []Row, limit int) []Row {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(escapeLine(cell.Text)))
		}
	}
	if limit > 0 {
		shrink(widths, limit)
	}
	lines := make([]Row, len(rows))
	for n, row := range rows {
		owed := 0 // padding is written only before more text, so no line ends in spaces
		for i, cell := range row {
			text := shorten(escapeLine(cell.Text), widths[i])
			if text != "" {
				lines[n] = append(lines[n], Plain.Of(strings.Repeat(" ", owed)), cell.Style.Of(text))
				owed = 0
			}
			if widths[i] > 0 {
				owed += widths[i] - width(text) + gap
			}
		}
	}
	return lines
}

func shrink(widths []int, limit int) {
	excess := -gap - limit
	for i := range widths {
		widths[i] = min(widths[i], limit)
		excess += widths[i] + gap
	}
	for ; excess > 0 && slices.Max(widths) > narrowest; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
}
