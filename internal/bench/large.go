package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
)

// growing are the commands that read all of a home, and so have no goal.
var growing = []string{"maia journal verify", "maia backup create", "maia backup restore", "maia session purge"}

// large times each command, tool and page on two homes, one a hundred times the other.
func (b bench) large() {
	large, small := b.agedHome(100_000), b.agedHome(1000)
	defer large.Close()
	defer small.Close()
	reportGrowth("tools of a coordinator", b.timeCoordinator(large, small))
	reportGrowth("tools of a Session", b.timeOrchestrator(large, small))
	reportGrowth("cockpit pages", b.timePages(large, small))
	commands := b.timeCommands(7, large, small)
	for _, name := range growing {
		reportRatio("`"+name+"`, 100,000 Sessions", "ms", commands[name][0], "1,000", commands[name][1])
		delete(commands, name)
	}
	for _, name := range homeless {
		reportCost("`"+name+"`", "ms", commands[name][1])
		delete(commands, name)
	}
	reportGrowth("commands", commands)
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
