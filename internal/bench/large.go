package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/maiaos/maia/internal/rig"
)

// everyday are the commands that are timed on both homes. Each MCP tool and page makes the same calls as one of them.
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

// large prints the commands that miss the goal, and the worst of the others.
func (b bench) large() {
	large, small := b.agedHome(100_000), b.agedHome(1000)
	defer large.Close()
	defer small.Close()
	const goal = 1.5
	worst, worstTook, met := "", []float64{0, 1}, 0
	for _, line := range everyday {
		in := func(w *rig.World) func() float64 {
			return timedCommand(func() *exec.Cmd { return w.Maia(strings.Fields(line)...) })
		}
		took := medians(21, in(large), in(small))
		fmt.Fprintf(os.Stderr, "%-40s %7.1f ms %7.1f ms\n", line, took[0], took[1])
		if took[0]/took[1] > goal {
			report("`maia "+line+"`, 100,000 Sessions", "ms", took[0], "1,000", took[1], atMost(goal))
		} else if met++; took[0]/took[1] > worstTook[0]/worstTook[1] {
			worst, worstTook = line, took
		}
	}
	report(fmt.Sprintf("The worst of %d commands that meet it, `maia %s`, 100,000 Sessions", met, worst), "ms", worstTook[0], "1,000", worstTook[1], atMost(goal))
}

// largeRepository compares each step of a task with the git that a person would run for it.
func (b bench) largeRepository() {
	files := map[string]string{}
	for i := range 50_000 {
		files[fmt.Sprintf("area%d/pkg%d/file%d.txt", i%40, i%2000, i)] = strings.Repeat(fmt.Sprintf("line %d\n", i), 1+i%60)
	}
	w := must(rig.NewWorld(files, b.Scripted))
	defer w.Close()
	must(rig.Output(w.Maia("connection", "add", "bench", "--executor", "scripted")))
	round := 0
	shell := func(script string) func() float64 {
		return paused(timedCommand(func() *exec.Cmd { return w.Command("/bin/sh", "-ec", fmt.Sprintf("N=%d; %s", round, script)) }))
	}
	steps := []struct{ figure, maia, reference, git string }{
		{"`maia run`", `maia run --title Job$N ";; run echo one > area$N/first.txt"`,
			"`git worktree add`, `add` and `commit`", `git worktree add -q ../plain$N; cd ../plain$N; echo one > area$N/one.txt; git add -A; git commit -qm One`},
		{"`maia session send`", `maia session send Job$N ";; run echo two >> area$N/first.txt"`,
			"`git add` and `commit`", `cd ../plain$N; echo two >> area$N/one.txt; git add -A; git commit -qm Two`},
		{"`maia session diff`", `maia session diff Job$N`, "`git status` and `diff`", `cd ../plain$N; git status; git diff HEAD~2`},
		{"`maia session merge`", `maia session merge Job$N --yes`, "`git status` and `merge`", `git -C ../plain$N status; git merge -q --no-edit plain$N`},
		{"`maia session archive`", `maia session archive Job$N --yes`, "`git worktree remove`", `git worktree remove ../plain$N`},
	}
	contenders := []func() float64{func() float64 { round++; return 0 }}
	for _, step := range steps {
		contenders = append(contenders, shell(step.maia), shell(step.git))
	}
	took := medians(3, contenders...)[1:]
	for i, step := range steps {
		report(step.figure+", 50,000 files", "ms", took[2*i], step.reference, took[2*i+1], atMost(2))
	}
}
