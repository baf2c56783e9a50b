package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/maiaos/maia/internal/rig"
)

// everyday are the commands that are timed on both homes.
var everyday = []string{
	"session list", "session list --attention", "session list --state archived", "session list --state running", "session list --project shop",
	"session list --search Task", "session list --search nowhere", "session list --label kind=none", "session list --parent Job",
	"session show Job", "session show maia/latest", "session log Job", "session turns Job", "session wait Job", "session diff Job", "session path Job",
	"session send Job Again", "session create --title Fresh", "session rename Job Job", "session label Job kind=bug",
	"status", "queue", "usage", "gc", "dashboard --plain", "node status", "node resources", "node metrics", "node disk", "node restart",
	"approval list", "message inbox Job", "receipt list", "receipt list --subject Job", "event list", "event list --subject Job",
	"ledger list", "ledger questions", "project list", "project show", "workspace list", "connection list", "connection show bench",
	"agent list", "routine list", "budget list", "hold list", "lease list", "extension list", "source list", "executor list",
}

// large times each command, tool and page on two homes, one a hundred times the other.
func (b bench) large() {
	large, small := b.agedHome(100_000), b.agedHome(1000)
	defer large.Close()
	defer small.Close()
	commands := map[string][]float64{}
	for _, line := range everyday {
		in := func(w *rig.World) func() float64 {
			return timedCommand(func() *exec.Cmd { return w.Maia(strings.Fields(line)...) })
		}
		commands["maia "+line] = medians(21, in(large), in(small))
	}
	reportGrowth("commands", commands)
	reportGrowth("tools of a coordinator", b.timeCoordinator(large, small))
	reportGrowth("tools of a Session", b.timeOrchestrator(large, small))
	reportGrowth("cockpit pages", b.timePages(large, small))
}

// reportGrowth prints those that miss the goal, and the worst of the others. Each has the large home's time and the small one's.
func reportGrowth(kind string, times map[string][]float64) {
	const goal = 1.5
	worst, worstTook, met := "", []float64{0, 1}, 0
	for _, name := range slices.Sorted(maps.Keys(times)) {
		took := times[name]
		fmt.Fprintf(os.Stderr, "%-45s %7.1f ms %7.1f ms\n", name, took[0], took[1])
		if took[0]/took[1] > goal {
			report("`"+name+"`, 100,000 Sessions", "ms", took[0], "1,000", took[1], atMost(goal))
		} else if met++; took[0]/took[1] > worstTook[0]/worstTook[1] {
			worst, worstTook = name, took
		}
	}
	report(fmt.Sprintf("The worst of %d %s that meet it, `%s`, 100,000 Sessions", met, kind, worst), "ms", worstTook[0], "1,000", worstTook[1], atMost(goal))
}
