package main

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/maiaos/maia/internal/rig"
)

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
		step := paused(timedCommand(func() *exec.Cmd { return w.Command("/bin/sh", "-ec", fmt.Sprintf("N=%d; %s", round, script)) }))
		return func() float64 {
			syscall.Sync() // files that have reached the disk take several times as long to delete, so let all have
			return step()
		}
	}
	steps := []struct{ figure, maia, reference, git string }{
		{"`maia run`", `maia run --title Step$N ";; run echo one > area$N/first.txt"`,
			"`git worktree add`, `add` and `commit`", `git worktree add -q ../plain$N; cd ../plain$N; echo one > area$N/one.txt; git add -A; git commit -qm One`},
		{"`maia session send`", `maia session send Step$N ";; run echo two >> area$N/first.txt"`,
			"`git add` and `commit`", `cd ../plain$N; echo two >> area$N/one.txt; git add -A; git commit -qm Two`},
		{"`maia session diff`", `maia session diff Step$N`, "`git status` and `diff`", `cd ../plain$N; git status; git diff HEAD~2`},
		{"`maia session merge`", `maia session merge Step$N --yes`, "`git status` and `merge`", `git -C ../plain$N status; git merge -q --no-edit plain$N`},
		{"`maia session archive`", `maia session archive Step$N --yes`, "`git worktree remove`", `git worktree remove ../plain$N`},
	}
	contenders := []func() float64{func() float64 { round++; return 0 }}
	for _, step := range steps {
		contenders = append(contenders, shell(step.maia), shell(step.git))
	}
	took := medians(3, contenders...)[1:]
	for i, step := range steps {
		report(step.figure+", 50,000 files", "ms", took[2*i], step.reference, took[2*i+1], atMost(2))
	}
	b.tourRepository(w)
}

// tourRepository times the commands beside a small repository, and lists those that take notably longer.
func (b bench) tourRepository(large *rig.World) {
	const notably = 100 // ms, which is less than one walk of the files
	small, _, _ := b.scriptedWorld(0)
	defer small.Close()
	times := b.timeCommands(3, large, small)
	maps.DeleteFunc(times, func(name string, _ []float64) bool { return slices.Contains(homeless, name) })
	for _, name := range slices.Sorted(maps.Keys(times)) {
		if took := times[name]; took[0]-took[1] > notably {
			reportRatio("`"+name+"`, 50,000 files", "ms", took[0], "200 files", took[1])
			delete(times, name)
		}
	}
	reportCost(fmt.Sprintf("The other commands, which 50,000 files slow by at most %d ms", notably), "", float64(len(times)))
}
