package screen

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// hostile draws text that is rich in controls, wide characters and shell syntax.
func hostile() *rapid.Generator[string] {
	return rapid.StringOf(rapid.SampledFrom([]rune("ab 日本🙂é\u0301\x1b[]\a\b\r\n\t\x7f\u009b\u202e\u2066\u2028\u200b\U000e0041'\"$`\\*~;")))
}

func window(columns int) (*Screen, func() string) {
	var out strings.Builder
	s := NewTerminal(&out, false, func() (int, int) { return columns, 24 })
	return s, func() string {
		_ = s.Flush()
		return out.String()
	}
}

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"plain\ttext\n日本":   "plain\ttext\n日本",
		"\x1b]0;title\a":    `\x1b]0;title\x07`,
		"safe\rrm -rf":      `safe\x0drm -rf`,
		"windows\r\nlines":  "windows\nlines",
		"\u009b2J\u202egpj": `\u009b2J\u202egpj`,
		"l\u200bs\u2060":    `l\u200bs\u2060`,
		"\ufeff\U000e0041":  `\ufeff\U000e0041`,
		"👩\u200d💻":          "👩\u200d💻",
		"raw \x9b byte":     "raw \ufffd byte",
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoWayOfWritingLetsAControlThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := Red.Of(hostile().Draw(t, "text"))
		s, written := window(30)
		s.Line(span)
		s.Fit(span)
		s.Text(span)
		s.Block("> ", span)
		s.Exact(span.Text)
		s.Columns("", Row{span, span})
		s.Table([]string{span.Text}, []Row{{span}})
		if strings.ContainsAny(written(), "\x1b\a\b\r\x7f\u009b\u202e\u2066\u2028\u200b\U000e0041") {
			t.Fatalf("wrote %q", written())
		}
	})
}

func TestJSONKeepsItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := hostile().Draw(t, "text")
		document, _ := json.Marshal(text)
		s, written := window(80)
		s.JSON(document)
		var back string
		if err := json.Unmarshal([]byte(written()), &back); err != nil || back != text || strings.ContainsAny(written(), "\u009b\u202e\U000e0041") {
			t.Fatalf("wrote %q: %v", written(), err)
		}
	})
}

func TestTableFitsItsWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.IntRange(1, 100).Draw(t, "columns")
		texts := rapid.SliceOfN(hostile(), 1, 5).Draw(t, "texts")
		var rows []Row
		for _, text := range texts {
			rows = append(rows, Row{Plain.Of(text), Plain.Of("x" + text)})
		}
		s, written := window(columns)
		s.Table([]string{"A", "B"}, rows)
		lines := strings.Split(strings.TrimSuffix(written(), "\n"), "\n")
		if len(lines) != len(rows)+1 {
			t.Fatalf("%d rows took %d lines", len(rows), len(lines))
		}
		for _, line := range lines {
			if width(line) > columns {
				t.Fatalf("%q is wider than %d", line, columns)
			}
		}
	})
}

func TestTableAlignsWideCharacters(t *testing.T) {
	s, written := window(20)
	s.Table([]string{"TITLE", "", "N"}, []Row{
		{Plain.Of("日本語"), {}, Plain.Of("1")},
		{Plain.Of("cafe\u0301"), {}, Plain.Of("2")},
		{Plain.Of("とても長い題名がここにあります"), {}, Plain.Of("3")},
	})
	want := "TITLE            N\n日本語           1\ncafe\u0301             2\nとても長い題名…  3\n"
	if written() != want {
		t.Errorf("got\n%swant\n%s", written(), want)
	}
}

func TestRedrawReplacesTheLastFrame(t *testing.T) {
	s, written := window(80)
	s.Redraw(func() { s.Fit(Plain.Of("one")); s.Fit(Plain.Of("two")) })
	s.Redraw(func() { s.Fit(Plain.Of("three")) })
	if want := "one\ntwo\n\r\x1b[2A\x1b[Jthree\n"; written() != want {
		t.Errorf("got %q, want %q", written(), want)
	}
}
