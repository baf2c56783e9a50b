package excerpt

import (
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnExcerptIsBoundedAndHasOnlyWholeWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := Writer{Head: rapid.IntRange(0, 20).Draw(t, "head"), Tail: rapid.IntRange(0, 20).Draw(t, "tail")}
		pieces := rapid.SliceOf(rapid.StringMatching(`[a-zé \n]{0,12}`)).Draw(t, "pieces")
		for _, piece := range pieces {
			_, _ = io.WriteString(&w, piece)
		}
		all := strings.Join(pieces, "")
		first, last, marked := strings.Cut(w.String(), "… [cut]")
		if cut := len(all) > w.Head+w.Tail; w.Cut() != cut || marked != cut || !cut && first != all {
			t.Fatalf("%q became %q", all, w.String())
		}
		if !strings.HasPrefix(all, first) || !strings.HasSuffix(all, last) || len(first+last) > w.Head+w.Tail {
			t.Fatalf("%q is not the ends of %q", w.String(), all)
		}
		for word := range strings.FieldsSeq(first + " " + last) {
			if !slices.Contains(strings.Fields(all), word) {
				t.Fatalf("%q is no word of %q", word, all)
			}
		}
	})
}

func TestAnExcerptKeepsAllThatIsWhole(t *testing.T) {
	for all, want := range map[string]string{
		"one two\nthree four five six\nseven\n":   "one two\n… [cut]\nseven\n",
		"one two three four five six seven\n":     "one two … [cut] six seven\n",
		`{"one":"two","three":"four","five":"6"}`: `{"one":"two"… [cut]"five":"6"}`,
		strings.Repeat("x", 30):                   "… [cut]",
	} {
		w := Ends(24)
		if _, _ = io.WriteString(w, all); w.String() != want {
			t.Errorf("%q became %q, want %q", all, w.String(), want)
		}
	}
}
