// Package excerpt keeps a bounded part of a program's output, which may be endless.
package excerpt

import (
	"bytes"
	"strings"
)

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

// String is valid text. It has no word that the cut went through, since a mask would not know half a secret.
func (w *Writer) String() string {
	text := string(w.first) + string(w.last)
	if w.cut {
		first := bytes.TrimRightFunc(w.first, inWord)
		text = string(first) + "… [cut]" + string(bytes.TrimLeftFunc(w.last, inWord))
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\ufffd")
}

func inWord(r rune) bool { return r != ' ' && r != '\n' }
