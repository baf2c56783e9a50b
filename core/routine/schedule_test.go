package routine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// onClock runs a test in one transaction, whose time it sets. The Routine fires on the hour.
func onClock(t *testing.T, d op.RoutineDefinition, test func(c *journal.Change, r Routine, pass func(time.Duration), fires func() string)) {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "maia.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	d.Cron, d.Timezone, d.Prompt = cmp.Or(d.Cron, "@hourly"), cmp.Or(d.Timezone, "UTC"), "Go"
	err = journal.Write(t.Context(), s, func(c *journal.Change) error {
		c.Now = time.Date(2027, 3, 28, 0, 10, 0, 0, time.UTC)
		p, err := project.Add(c, op.Project{Path: "/shop", GitDir: "/shop/.git"})
		r := Save(c, p.ID, "test", Terms{RoutineDefinition: d})
		pass := func(d time.Duration) {
			if c.Now = c.Now.Add(d); Plan(c).Sub(c.Now) > time.Minute {
				t.Error("a step of the clock would go unnoticed")
			}
		}
		test(c, r, pass, func() string {
			var lines []string
			for _, tick := range slices.Backward(ticksBefore.All(c.Tx, r.seq, store.Newest, 100)) {
				lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s×%d", tick.At.Format("15:04"), tick.State, tick.Count), "×1"))
			}
			return strings.Join(lines, ", ")
		})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTicksOnAFakeClock(t *testing.T) {
	const hour = time.Hour
	for name, c := range map[string]struct {
		op.RoutineDefinition
		steps []time.Duration
		want  string
	}{
		"none after downtime":          {op.RoutineDefinition{CatchUp: op.CatchUpNone}, []time.Duration{5 * hour}, "01:00 missed×5"},
		"none, and on time":            {op.RoutineDefinition{CatchUp: op.CatchUpNone}, []time.Duration{111 * time.Minute}, "01:00 missed, 02:00 pending"},
		"latest by default":            {op.RoutineDefinition{}, []time.Duration{5 * hour}, "01:00 missed×4, 05:00 pending"},
		"all, bounded":                 {op.RoutineDefinition{CatchUp: op.CatchUpAll, MaxOpen: 3}, []time.Duration{5 * hour}, "01:00 missed×2, 03:00 pending, 04:00 pending, 05:00 pending"},
		"an overlap is skipped":        {op.RoutineDefinition{}, []time.Duration{hour, hour}, "01:00 pending, 02:00 skipped"},
		"or queued":                    {op.RoutineDefinition{Overlap: op.OverlapQueue, MaxOpen: 2}, []time.Duration{hour, hour, hour}, "01:00 pending, 02:00 pending, 03:00 blocked"},
		"the clock steps back":         {op.RoutineDefinition{Overlap: op.OverlapQueue}, []time.Duration{hour, -hour, hour, hour}, "01:00 pending, 02:00 pending"},
		"it is put right after a leap": {op.RoutineDefinition{Overlap: op.OverlapQueue}, []time.Duration{8765 * hour, -8765 * hour, hour}, "01:00 missed×8764, 05:00 pending, 01:00 pending"},
		"a missing local time":         {op.RoutineDefinition{Cron: "30 2 * * *", Timezone: "Europe/Paris"}, []time.Duration{2 * hour}, "00:59 skipped"},
		"jitter keeps its time":        {op.RoutineDefinition{Jitter: "30m"}, []time.Duration{49 * time.Minute, 32 * time.Minute}, "01:00 pending"},
	} {
		onClock(t, c.RoutineDefinition, func(_ *journal.Change, _ Routine, pass func(time.Duration), fires func() string) {
			for _, step := range c.steps {
				pass(step)
			}
			if got := fires(); got != c.want {
				t.Errorf("%s: %s, want %s", name, got, c.want)
			}
		})
	}
}

func TestAPauseIsNotCaughtUp(t *testing.T) {
	onClock(t, op.RoutineDefinition{CatchUp: op.CatchUpAll}, func(c *journal.Change, r Routine, pass func(time.Duration), fires func() string) {
		pass(time.Hour)
		_, refused := Pause(c, admission.Node, r)
		pass(5 * time.Hour)
		_, err := Resume(c, admission.Node, bySeq.One(c.Tx, r.seq))
		pass(time.Hour)
		if got := fires(); cmp.Or(refused, err) != nil || got != "01:00 cancelled, 07:00 pending" {
			t.Errorf("%s (%v)", got, cmp.Or(refused, err))
		}
	})
}
