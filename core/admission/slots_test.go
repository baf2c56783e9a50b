package admission

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestGrantIsFirstInFirstOutWithinItsSlots(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	rapid.Check(t, func(t *rapid.T) {
		capacity := Capacity{Slots: rapid.IntRange(1, 5).Draw(t, "slots"), IdleLimit: time.Hour}
		sessions := rapid.Permutation([]int64{1, 2, 3, 4, 5, 6, 7, 8}).Draw(t, "sessions")
		var slots []Slot
		loaded := map[int64]Slot{}
		for _, session := range sessions[:rapid.IntRange(0, capacity.Slots).Draw(t, "live")] {
			state := rapid.IntRange(0, 3).Draw(t, "state")
			loaded[session] = Slot{Session: session, Working: state == 1, Retiring: state == 2, Unloading: state == 3, IdleSince: now}
			slots = append(slots, loaded[session])
		}
		waiting := slices.DeleteFunc(rapid.Permutation(sessions).Draw(t, "order"), func(s int64) bool {
			return loaded[s].Working || rapid.Bool().Draw(t, "no turn")
		})

		// Step as the dispatcher would, with unloads finishing and no turn ending, until nothing more happens.
		available := capacity.Slots
		for _, slot := range slots {
			if slot.Working {
				available--
			}
		}
		want := slices.Clone(waiting[:min(len(waiting), available)])
		var started []int64
		for range 3 {
			grants := Grant(capacity, slots, waiting[:min(len(waiting), capacity.Slots)], now)
			for _, session := range grants.Launch {
				if slices.ContainsFunc(slots, func(s Slot) bool { return s.Session == session }) {
					t.Fatalf("Session %d got a second activation", session)
				}
				slots = append(slots, Slot{Session: session})
			}
			if len(slots) > capacity.Slots {
				t.Fatalf("%d activations on %d slots", len(slots), capacity.Slots)
			}
			for i, slot := range slots {
				starts := slices.Contains(grants.Launch, slot.Session) || slices.Contains(grants.Start, slot.Session)
				unloads := slices.Contains(grants.Unload, slot.Session)
				if (starts || unloads) && (slot.Working || slot.Unloading) || starts && (unloads || slot.Retiring) {
					t.Fatalf("%+v got %+v", slot, grants)
				}
				if starts {
					started, slots[i].Working = append(started, slot.Session), true
				}
				slots[i].Unloading = slot.Unloading || unloads
			}
			slots = slices.DeleteFunc(slots, func(s Slot) bool { return s.Unloading })
			waiting = slices.DeleteFunc(waiting, func(s int64) bool { return slices.Contains(started, s) })
		}
		slices.Sort(started)
		if slices.Sort(want); !slices.Equal(started, want) {
			t.Fatalf("started %v, want the oldest: %v", started, want)
		}
	})
}

func TestAnIdleActivationIsUnloadedAtItsLimit(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	slots := []Slot{{Session: 1, IdleSince: now.Add(-time.Minute)}, {Session: 2, IdleSince: now.Add(-time.Second)}}
	grants := Grant(Capacity{Slots: 4, IdleLimit: time.Minute}, slots, nil, now)
	if !slices.Equal(grants.Unload, []int64{1}) || !grants.Revisit.Equal(now.Add(59*time.Second)) {
		t.Errorf("grants = %+v", grants)
	}
}
