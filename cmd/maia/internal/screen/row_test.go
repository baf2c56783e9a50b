package screen

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWrappingFitsAndDropsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, second, columns := hostile().Draw(t, "first"), hostile().Draw(t, "second"), rapid.IntRange(2, 40).Draw(t, "columns")
		rows := Row{Red.Of(first), Plain.Of(second)}.Wrap(columns)
		for _, row := range rows {
			if row.Width() > columns || row.Fill(columns/2).Width() != columns/2 {
				t.Fatalf("%q does not fit", row)
			}
		}
		unbroken := strings.NewReplacer("\n", "", "\t", "    ").Replace
		if got, want := unbroken(Frame(rows, false)), unbroken(Escape(first)+Escape(second)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestCaptureHasWhatAWindowWouldShow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := Red.Of(hostile().Draw(t, "text"))
		draw := func(s *Screen) {
			s.Block("> ", span)
			s.Text(span)
			s.Fit(span)
		}
		s, written := window(30)
		draw(s)
		if got := Frame(Capture(30, draw), false) + "\n"; got != strings.ReplaceAll(written(), "\t", " ") {
			t.Fatalf("got %q, want %q", got, written())
		}
	})
}
