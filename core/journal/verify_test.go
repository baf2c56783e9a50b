package journal

import (
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	allowEdits = store.SQL(`DROP TRIGGER events_are_immutable`)
	editEvent  = store.SQL(`UPDATE events SET detail = detail || 'x' WHERE seq = ?`)
	dropEvent  = store.SQL(`DELETE FROM events WHERE seq = ?`)
	dropFrom   = store.SQL(`DELETE FROM events WHERE seq >= ?`)
	moveEvent  = store.SQL(`UPDATE events SET seq = ? WHERE seq = ?`)
	relink     = store.SQL(`UPDATE events SET link = ? WHERE seq = ?`)
)

func TestAnyTamperingWithASealedRecordIsFoundAndNamed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp("", "maia-journal")
		defer os.RemoveAll(dir)
		s, err := store.Open(t.Context(), filepath.Join(dir, "maia.sqlite"))
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		write := func(fn func(*Change) error) { _ = Write(t.Context(), s, fn) } // a failure shows in the counts

		// Refused commands among the others must leave no gap.
		sealed := []Position{{}}
		for range rapid.IntRange(2, 4).Draw(t, "checkpoints") {
			for range rapid.IntRange(2, 4).Draw(t, "events") {
				write(func(c *Change) error { c.Emit("made", "a", ""); return nil })
				write(func(c *Change) error { EventChain.extend(c.Tx, chained{}); return os.ErrInvalid })
			}
			write(func(c *Change) error { sealed = append(sealed, EventChain.Last(c.Tx)); return nil })
		}
		last, floor := sealed[len(sealed)-1].Seq, sealed[rapid.IntRange(0, len(sealed)-2).Draw(t, "floor")]
		write(func(c *Change) error { EventChain.Prune(c.Tx, floor.Seq, 100); return nil })
		verify := func() op.ChainReport {
			report, _ := s.Read(t.Context(), func(tx *store.Tx) (op.ChainReport, error) { return EventChain.Verify(tx, floor, sealed), nil })
			return report
		}
		if got, want := verify(), (op.ChainReport{Purged: floor.Seq, Verified: last - floor.Seq}); got != want {
			t.Fatalf("untouched: %+v, want %+v", got, want)
		}

		victim := rapid.Int64Range(floor.Seq+1, last-1).Draw(t, "victim")
		how := rapid.SampledFrom([]string{"edit", "delete", "swap", "truncate", "edit and relink"}).Draw(t, "how")
		write(func(c *Change) error {
			allowEdits.Exec(c.Tx)
			switch how {
			case "delete":
				dropEvent.Exec(c.Tx, victim)
			case "truncate":
				dropFrom.Exec(c.Tx, victim)
			case "swap":
				moveEvent.Exec(c.Tx, -1, victim)
				moveEvent.Exec(c.Tx, victim, victim+1)
				moveEvent.Exec(c.Tx, victim+1, -1)
			default:
				editEvent.Exec(c.Tx, victim)
			}
			if link := floor.Link; how == "edit and relink" {
				for _, record := range EventChain.walk.All(c.Tx, floor.Seq+1) {
					link = record.link(link)
					relink.Exec(c.Tx, link, record.Seq)
				}
			}
			return nil
		})
		want := victim
		for _, position := range sealed {
			if how == "edit and relink" && position.Seq < victim { // then only its checkpoint's span is known
				want = position.Seq + 1
			}
		}
		if got := verify(); got.FirstBad != want || got.Missing+got.Altered == 0 {
			t.Fatalf("%+v, want the first bad record to be %d", got, want)
		}
	})
}
