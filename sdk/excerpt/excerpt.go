// Package excerpt keeps a bounded part of a program's output, which may be endless.
package excerpt

import "strings"

// Writer keeps the first Head bytes that it is given, and the last Tail.
type Writer struct {
	Head, Tail  int
	first, last []byte
	cut         bool
}

// Ends keeps at most this many bytes, from the start, where a compiler's first error is, and from the end, where a test run sums up.
func Ends(most int) *Writer { return &Writer{Head: most / 2, Tail: most / 2} }

// Write never fails.
func (w *Writer) Write(data []byte) (int, error) {
	taken := min(len(data), w.Head-len(w.first))
	if w.first, w.last = append(w.first, data[:taken]...), append(w.last, data[taken:]...); len(w.last) > w.Tail {
		w.last, w.cut = w.last[len(w.last)-w.Tail:], true
	}
	return len(data), nil
}

// Cut reports whether anything was left out.
func (w *Writer) Cut() bool { return w.cut }

// String is valid text. A mask would not know half a secret, so it leaves out the line that a cut went through, or of
// a line that is too long for that, the word.
func (w *Writer) String() string {
	text := string(w.first) + string(w.last)
	if w.cut {
		text = wholeStart(string(w.first)) + "… [cut]" + wholeEnd(string(w.last))
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\ufffd")
}

// breaks are the places to cut at, the safest first. A quote is for compact JSON.
var breaks = []string{"\n", " ", `"`}

func wholeStart(text string) string {
	for _, at := range breaks {
		if i := strings.LastIndex(text, at); i > 0 {
			return text[:i+1]
		}
	}
	return ""
}

func wholeEnd(text string) string {
	for _, at := range breaks {
		if i := strings.Index(strings.TrimRight(text, "\n "), at); i >= 0 {
			return text[i:]
		}
	}
	return ""
}
