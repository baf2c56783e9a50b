package scenario

import (
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// addRoutine has every event of the chaos source start a Run, through a gate.
func (c *chaos) addRoutine() {
	c.maia(c.t, "routine", "create", "chaos", "--source", "chaos", "--event", "tick", "--executor", "scripted", "--gate-command", "echo go",
		"--max-open", "1000", "--max-chain", "1000000", "--yes", "--", ";; say Fired")
}

// checkTicks returns how many Sessions the Routine has started. Each event has one tick, and each tick one Run.
func (c *chaos) checkTicks() int {
	fires := all(c, op.RoutineFires, func(p op.Paging) op.RoutineFiresInput {
		return op.RoutineFiresInput{RoutineRef: op.RoutineRef{Routine: "chaos"}, Paging: p}
	})
	events := map[int64]bool{}
	for _, fire := range fires {
		launched, err := retry(c, op.RoutineAwait, op.FireRef{Tick: fire.Tick})
		if events[fire.Event] = true; err != nil || launched.Run == "" {
			c.t.Errorf("tick %d has no Run: %+v %v", fire.Tick, launched, err)
			continue
		}
		for _, err := range client.Stream(c.t.Context(), c.node, op.LedgerWait, op.LedgerWaitInput{RunRef: op.RunRef{Run: launched.Run}}) {
			c.check(c.t, err)
		}
	}
	if len(fires) != len(c.ingested) || len(events) != len(fires) || len(fires) == 0 {
		c.t.Errorf("%d events have %d ticks, for %d of them", len(c.ingested), len(fires), len(events))
	}
	return len(fires)
}
