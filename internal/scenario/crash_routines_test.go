package scenario

import (
	"database/sql"
	"errors"
	"net/url"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// addRoutine has every event of the chaos source start a Run through a gate, and leaves a daily Routine with days to catch up.
func (c *chaos) addRoutine() {
	c.maia(c.t, "routine", "create", "chaos", "--source", "chaos", "--event", "tick", "--executor", "scripted", "--gate-command", "echo go",
		"--max-open", "1000", "--max-chain", "1000000", "--yes", "--", ";; say Fired")
	c.maia(c.t, "routine", "create", "daily", "--cron", "@daily", "--timezone", "UTC", "--executor", "scripted", "--gate-command", "sleep 0.2; echo go",
		"--catch-up", "all", "--overlap", "queue", "--max-open", "100", "--yes", "--", ";; say Fired")
	c.maia(c.t, "node", "stop")
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: c.Home.Path("state", "maia.sqlite")}).String())
	c.check(c.t, err)
	_, err = db.Exec(`UPDATE routines SET next_at = next_at - ?1, due_at = due_at - ?1 WHERE name = 'daily'`, missedDays*24*time.Hour.Milliseconds())
	c.check(c.t, errors.Join(err, db.Close()))
	c.maia(c.t, "node", "start")
}

// missedDays is how many of the daily Routine's ticks are due as the kills begin.
const missedDays = 20

// checkTicks returns how many Sessions the Routines have started. Each event and each day has one tick, and each tick one Run.
func (c *chaos) checkTicks() int {
	events, days := map[int64]bool{}, map[int64]bool{}
	heard, scheduled := c.firedRuns("chaos"), c.firedRuns("daily")
	for _, fire := range heard {
		events[fire.Event] = true
	}
	for _, fire := range scheduled {
		days[fire.At.Unix()] = true
	}
	if len(heard) != len(c.ingested) || len(events) != len(heard) || len(heard) == 0 {
		c.t.Errorf("%d events have %d ticks, for %d of them", len(c.ingested), len(heard), len(events))
	}
	if len(days) != len(scheduled) || len(days) < missedDays { // midnight may have added one
		c.t.Errorf("%d days have %d ticks, for %d of them", missedDays, len(scheduled), len(days))
	}
	return len(heard) + len(scheduled)
}

// firedRuns returns a Routine's ticks once the Run of each has ended.
func (c *chaos) firedRuns(routine string) []op.Fire {
	fires := all(c, op.RoutineFires, func(p op.Paging) op.RoutineFiresInput {
		return op.RoutineFiresInput{Routine: routine, Paging: p}
	})
	for _, fire := range fires {
		if launched, err := retry(c, op.RoutineAwait, op.FireRef{Tick: fire.Tick}); err != nil || launched.Run == "" {
			c.t.Errorf("tick %d has no Run: %+v %v", fire.Tick, launched, err)
		} else {
			c.awaitRun(op.RunRef{Run: launched.Run})
		}
	}
	return fires
}
