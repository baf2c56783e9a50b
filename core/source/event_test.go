package source

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/core/store"
)

func TestASourceNeverPassesItsRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Source{PerMinute: rapid.IntRange(1, 20).Draw(t, "rate")}
		i, began, taken := new(intake), time.Unix(0, 0), 0
		now := began
		for n, pause := range rapid.SliceOf(rapid.IntRange(0, 5000)).Draw(t, "pauses") {
			now = now.Add(time.Duration(pause) * time.Millisecond)
			if i.spend(s, now) {
				taken++
			} else if n < s.PerMinute {
				t.Fatalf("event %d of the first minute's worth was refused", n)
			}
			if most := float64(s.PerMinute) * (1 + now.Sub(began).Minutes()); float64(taken) > most {
				t.Fatalf("%d were taken, and %f allowed", taken, most)
			}
		}
		if !i.spend(s, now.Add(61*time.Second)) {
			t.Fatal("a minute's rest made no room")
		}
	})
}

func TestDataExpiresBeforeTheID(t *testing.T) {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "maia.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	keep := &Retention{Data: 2 * time.Hour, IDs: 4 * time.Hour}
	var left []string
	err = s.Write(t.Context(), func(tx *store.Tx) error {
		for _, age := range []time.Duration{5 * time.Hour, 3 * time.Hour, time.Hour} {
			insertEvent.Exec(tx, 1, age.String(), "a", tx.Now.Add(-age).UnixMilli(), []byte("{}"))
		}
		if next := keep.Expire(tx, 10); !next.Equal(tx.Now.Add(time.Hour)) {
			t.Errorf("more is due in %s", next.Sub(tx.Now))
		}
		for event := range eventsOf.Each(tx, 1, store.Newest) {
			left = append(left, event.ID+string(event.Data))
		}
		return nil
	})
	if want := []string{"1h0m0s{}", "3h0m0s"}; err != nil || !slices.Equal(left, want) {
		t.Errorf("got %v, %v; want %v", left, err, want)
	}
}
