package dashboard

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
)

// editor is text with a cursor in it, and a shell's keys.
type editor struct{ before, after string }

func (e *editor) text() string    { return e.before + e.after }
func (e *editor) set(text string) { *e = editor{before: text} }

func firstCharacter(text string) string {
	first, _, _, _ := uniseg.FirstGraphemeClusterInString(text, -1)
	return first
}

func (e *editor) press(k key) {
	all, at := e.text(), len(e.before)
	lineStart, lineEnd := strings.LastIndexByte(e.before, '\n')+1, at+strings.IndexByte(e.after+"\n", '\n')
	wordStart := strings.LastIndexAny(strings.TrimRight(e.before, " \n"), " \n") + 1
	next := at + len(firstCharacter(e.after))
	previous := max(lineStart-1, 0)
	for i := previous; i < at; i += len(firstCharacter(e.before[i:])) {
		previous = i
	}
	keep := func(to, from int) { e.before, e.after = all[:to], all[from:] }
	switch k.name {
	case "left", "ctrl+b":
		keep(previous, previous)
	case "right", "ctrl+f":
		keep(next, next)
	case "alt+left", "ctrl+left", "alt+b":
		keep(wordStart, wordStart)
	case "home", "ctrl+a":
		keep(lineStart, lineStart)
	case "end", "ctrl+e":
		keep(lineEnd, lineEnd)
	case "backspace", "ctrl+h":
		keep(previous, at)
	case "delete", "ctrl+d":
		keep(at, next)
	case "ctrl+w", "alt+backspace":
		keep(wordStart, at)
	case "ctrl+u":
		keep(lineStart, at)
	case "ctrl+k":
		keep(at, lineEnd)
	case "ctrl+j", "alt+enter", "shift+enter":
		e.before += "\n"
	default:
		e.before += strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(k.text, ""))
	}
}

// draw returns the rows about the cursor, or the placeholder.
func (e *editor) draw(margin screen.Span, placeholder string, width, most int, focused bool) []row {
	const near = 2000 // bytes, so that a long paste costs no more than a short one
	before, after := e.before[max(len(e.before)-near, 0):], e.after[:min(len(e.after), near)]
	style := plain
	if e.text() == "" {
		after, style = placeholder, dim
	}
	under := firstCharacter(after)
	if under == "" || under == "\n" {
		under, after = " ", " "+after
	}
	text := row{plain.Of(before), either(focused, caret, style).Of(under), style.Of(after[len(under):])}
	rows := hang(margin, plain.Of(strings.Repeat(" ", row{margin}.Width())), text, width)
	cursor := slices.IndexFunc(rows, func(r row) bool { return caretIn(r) >= 0 })
	first := max(cursor-most+1, 0)
	return rows[first:min(first+most, len(rows))]
}

func caretIn(r row) int {
	return slices.IndexFunc(r, func(span screen.Span) bool { return span.Style == caret })
}
