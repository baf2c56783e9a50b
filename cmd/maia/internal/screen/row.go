package screen

import (
	"strings"

	"github.com/rivo/uniseg"
)

// With is both styles at once.
func (s Style) With(other Style) Style {
	if s == Plain || other == Plain {
		return s + other
	}
	return s + ";" + other
}

// Capture returns the lines that draw writes to a window of this width, for a surface that places them itself.
func Capture(columns int, draw func(*Screen)) []Row {
	s := &Screen{kept: []Row{nil}, size: func() (int, int) { return columns, 0 }}
	draw(s)
	s.EndLine()
	return s.kept[:len(s.kept)-1]
}

func (s *Screen) keep(span Span) {
	for line := range strings.Lines(span.Text) {
		text, ends := strings.CutSuffix(line, "\n")
		last := len(s.kept) - 1
		if s.kept[last], s.midLine = append(s.kept[last], span.Style.Of(text)), !ends; ends {
			s.kept = append(s.kept, nil)
		}
	}
}

// Frame is the text that shows rows on a terminal.
func Frame(rows []Row, colour bool) string {
	var frame strings.Builder
	s := NewTerminal(&frame, colour, nil)
	for _, row := range rows {
		s.Line(row...)
	}
	_ = s.Flush() // a Builder cannot fail
	return strings.TrimSuffix(frame.String(), "\n")
}

// Width counts the columns that a row takes.
func (r Row) Width() (columns int) {
	for _, span := range r {
		columns += width(escapeLine(span.Text))
	}
	return columns
}

// Cut shortens a row to at most this many columns.
func (r Row) Cut(columns int) (cut Row) {
	for _, span := range r {
		text := escapeLine(span.Text)
		if taken := width(text); taken <= columns {
			cut, columns = append(cut, span.Style.Of(text)), columns-taken
			continue
		}
		return append(cut, span.Style.Of(shorten(text, columns)))
	}
	return cut
}

// Fill cuts or pads a row to exactly this many columns.
func (r Row) Fill(columns int) Row {
	cut := r.Cut(columns)
	return append(cut, Plain.Of(strings.Repeat(" ", max(columns-cut.Width(), 0))))
}

// With adds a style to all of a row.
func (r Row) With(style Style) Row {
	styled := make(Row, len(r))
	for i, span := range r {
		styled[i] = span.Style.With(style).Of(span.Text)
	}
	return styled
}

// Wrap breaks a row at its newlines, and wherever it would pass this many columns: after a space if it can. It drops nothing.
func (r Row) Wrap(columns int) []Row {
	w := wrapper{columns: max(columns, 2), rows: []Row{nil}}
	for _, span := range r {
		for line := range strings.Lines(strings.ReplaceAll(Escape(span.Text), "\t", "    ")) {
			text, ends := strings.CutSuffix(line, "\n")
			for word := range strings.SplitAfterSeq(text, " ") {
				w.word, w.wordWidth = append(w.word, span.Style.Of(word)), w.wordWidth+width(word)
				if strings.HasSuffix(word, " ") {
					w.placeWord()
				}
			}
			if ends {
				w.placeWord()
				w.newRow()
			}
		}
	}
	w.placeWord()
	return w.rows
}

type wrapper struct {
	columns, used int
	rows          []Row
	// word has not been placed yet. It may be in several styles.
	word      Row
	wordWidth int
}

func (w *wrapper) newRow() { w.rows, w.used = append(w.rows, nil), 0 }

func (w *wrapper) placeWord() {
	if w.used+w.wordWidth > w.columns && w.wordWidth <= w.columns {
		w.newRow()
	}
	for _, span := range w.word {
		start, end := 0, 0
		for rest, state := span.Text, -1; rest != ""; end = len(span.Text) - len(rest) {
			var taken int
			if _, rest, taken, state = uniseg.FirstGraphemeClusterInString(rest, state); w.used+taken > w.columns {
				w.put(span.Style.Of(span.Text[start:end]))
				w.newRow()
				start = end
			}
			w.used += taken
		}
		w.put(span.Style.Of(span.Text[start:]))
	}
	w.word, w.wordWidth = w.word[:0], 0
}

func (w *wrapper) put(span Span) {
	row := &w.rows[len(w.rows)-1]
	if last := len(*row) - 1; last >= 0 && (*row)[last].Style == span.Style {
		(*row)[last].Text += span.Text
	} else if span.Text != "" {
		*row = append(*row, span)
	}
}
