package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// unseen has the characters that take no room and that no script needs. Tags can spell a whole hidden text.
var unseen = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x200b, Hi: 0x200b, Stride: 1}, {Lo: 0x2060, Hi: 0x2065, Stride: 1}, {Lo: 0xfeff, Hi: 0xfeff, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0xe0000, Hi: 0xe007f, Stride: 1}},
}

// acts reports whether a terminal would obey the character, hide it, or reorder its neighbours, instead of showing it.
func acts(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unseen)
}

func needsEscape(r rune) bool { return r == utf8.RuneError || r != '\n' && r != '\t' && acts(r) }

// Escape spells out every control character but newline and tab. It judges each character alone, so a sequence
// that arrives in pieces is as harmless as a whole one.
func Escape(text string) string {
	if !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var escaped strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == utf8.RuneError || !needsEscape(r):
			escaped.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&escaped, `\x%02x`, r)
		case r > 0xffff:
			fmt.Fprintf(&escaped, `\U%08x`, r)
		default:
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String()
}

// escapeLine also keeps the text on one line.
func escapeLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(Escape(text), "\n", `\n`), "\t", " ")
}

// escapeJSON spells out the controls that JSON lets through. They occur only in strings, so the value is the same.
func escapeJSON(document string) string {
	unescaped := func(r rune) bool { return r > '~' && acts(r) }
	if !strings.ContainsFunc(document, unescaped) {
		return document
	}
	var escaped strings.Builder
	for _, r := range document {
		if !unescaped(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}

// width counts the columns that escaped text takes.
func width(text string) int {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}

// shorten cuts escaped text to a number of columns, between whole characters.
func shorten(text string, columns int) string {
	if width(text) <= columns {
		return text
	}
	if columns < 1 {
		return ""
	}
	rest, state := text, -1
	for {
		_, after, taken, next := uniseg.FirstGraphemeClusterInString(rest, state)
		if columns -= taken; columns < 1 || after == "" {
			return text[:len(text)-len(rest)] + "…"
		}
		rest, state = after, next
	}
}
