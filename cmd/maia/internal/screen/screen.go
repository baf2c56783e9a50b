// Package screen writes text for people. Whatever it is given stays text: only this package emits control sequences.
package screen

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Style is how a span looks where there is colour.
type Style string

// The styles, as their terminal codes.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Blue   Style = "34"
	Purple Style = "35"
	Cyan   Style = "36"
)

// Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// Of styles text.
func (s Style) Of(text string) Span { return Span{text, s} }

// F styles formatted text.
func (s Style) F(format string, args ...any) Span { return Span{fmt.Sprintf(format, args...), s} }

// Screen is a buffered output stream. The first error in writing is kept for Flush.
type Screen struct {
	out     *bufio.Writer
	colour  bool
	size    func() (columns, rows int) // nil unless it is a terminal
	midLine bool
	drawn   int   // the lines that the next Redraw replaces
	kept    []Row // what Capture has taken so far, or nil
}

// New returns a screen with no colour and no edges, as for a pipe.
func New(w io.Writer) *Screen { return &Screen{out: bufio.NewWriterSize(w, 16<<10)} }

// NewTerminal returns a screen that fits its output to a window.
func NewTerminal(w io.Writer, colour bool, size func() (columns, rows int)) *Screen {
	s := New(w)
	s.colour, s.size = colour, size
	return s
}

// Open returns the screen that suits a file.
func Open(file *os.File) *Screen {
	fd := int(file.Fd())
	if !term.IsTerminal(fd) {
		return New(file)
	}
	return NewTerminal(file, os.Getenv("NO_COLOR") == "" && !dumb(), func() (int, int) {
		if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 && rows > 0 {
			return columns, rows
		}
		return 80, 24
	})
}

func dumb() bool { return os.Getenv("TERM") == "dumb" }

// Terminal reports whether a person is looking at the output.
func (s *Screen) Terminal() bool { return s.size != nil }

// Redraws reports whether Redraw can replace what was shown.
func (s *Screen) Redraws() bool { return s.Terminal() && !dumb() }

// Size is the window's, and zero for what is not a terminal.
func (s *Screen) Size() (columns, rows int) {
	if s.size == nil {
		return 0, 0
	}
	return s.size()
}

// Flush sends what has been written.
func (s *Screen) Flush() error { return s.out.Flush() }

// Line writes spans as one line of their own.
func (s *Screen) Line(spans ...Span) {
	s.EndLine()
	for _, span := range spans {
		s.paint(escapeLine(span.Text), span.Style)
	}
	s.write("\n")
}

// Fit writes one line, cut to the window.
func (s *Screen) Fit(spans ...Span) {
	if columns, _ := s.Size(); columns > 0 {
		fitted := make([]Span, len(spans))
		for i, span := range spans {
			fitted[i] = span.Style.Of(shorten(escapeLine(span.Text), columns))
			columns -= width(fitted[i].Text)
		}
		spans = fitted
	}
	s.Line(spans...)
}

// Text writes a span with its newlines and tabs, from wherever the last one ended.
func (s *Screen) Text(span Span) { s.paint(Escape(span.Text), span.Style) }

// Block writes each line of a span after a margin.
func (s *Screen) Block(margin string, span Span) {
	s.EndLine()
	for line := range strings.Lines(Escape(span.Text)) {
		s.paint(margin+strings.TrimSuffix(line, "\n"), span.Style)
		s.write("\n")
	}
}

// EndLine ends a line that Text left open.
func (s *Screen) EndLine() {
	if s.midLine {
		s.write("\n")
	}
}

// Exact writes text unchanged for a program, and escaped for a terminal.
func (s *Screen) Exact(text string) {
	if s.Terminal() {
		text = Escape(text)
	}
	s.write(text)
}

// JSON writes an encoded document and a newline.
func (s *Screen) JSON(document []byte) {
	s.write(escapeJSON(string(document)))
	s.write("\n")
}

// Redraw replaces what the last call drew. draw writes fewer lines than the window has, with Fit and Table.
func (s *Screen) Redraw(draw func()) {
	if s.drawn > 0 {
		fmt.Fprintf(s.out, "\r\x1b[%dA\x1b[J", s.drawn)
	}
	var frame strings.Builder
	out := s.out
	s.out = bufio.NewWriter(&frame)
	draw()
	_ = s.out.Flush() // a Builder cannot fail
	s.out, s.drawn = out, strings.Count(frame.String(), "\n")
	s.write(frame.String())
}

func (s *Screen) paint(escaped string, style Style) {
	if s.kept != nil {
		s.keep(style.Of(escaped))
		return
	}
	if !s.colour || style == Plain || escaped == "" {
		s.write(escaped)
		return
	}
	s.write("\x1b[" + string(style) + "m" + escaped + "\x1b[0m")
	s.midLine = !strings.HasSuffix(escaped, "\n")
}

func (s *Screen) write(text string) {
	if s.kept != nil {
		s.keep(Plain.Of(text))
	} else if text != "" {
		_, _ = s.out.WriteString(text) // Flush reports it
		s.midLine = !strings.HasSuffix(text, "\n")
	}
}
