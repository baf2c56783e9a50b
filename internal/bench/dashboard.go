package main

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
)

// window is a terminal for a world's dashboard.
type window struct{ *rig.Terminal }

func newWindow(w *rig.World) window { return window{must(rig.NewTerminal(w.Repo, w.Env, 132, 40))} }

func (w window) await(pattern string, matches bool) { must(w.Await(pattern, matches, time.Minute)) }

// open starts the dashboard on an empty screen, and times it until the pattern shows.
func (w window) open(pattern string) float64 {
	check(w.Run("cat"))
	w.await(`\S`, false)
	return timed(func() {
		check(w.Run("exec maia dashboard"))
		w.await(pattern, true)
	})
}

// press times a key until the pattern shows.
func (w window) press(key, pattern string) float64 {
	return timed(func() {
		check(w.Press(key))
		w.await(pattern, true)
	})
}

func (b bench) dashboard() {
	b.dashboardPaint()
	b.dashboardScroll()
}

func (b bench) dashboardPaint() {
	small, _ := b.crowd(smallCrowd)
	defer small.Close()
	large, c := b.crowd(largeCrowd)
	defer large.Close()
	few, many := newWindow(small), newWindow(large)
	defer few.Close()
	defer many.Close()
	const painted = `(?s)5 need you.*· Task \d+`
	took := medians(31, func() float64 { return many.open(painted) }, func() float64 { return few.open(painted) })
	report("Dashboard, first paint with 10,000 Sessions", "ms", took[0], "100 Sessions", took[1], atMost(1.5))

	pid := must(strconv.Atoi(strings.TrimSpace(must(many.Tmux("display", "-p", "#{pane_pid}")))))
	during := func(act func()) (writes, wakeUps float64) {
		writes, wakeUps = procField(pid, "io", "syscw"), procField(pid, "task/*/status", "voluntary_ctxt_switches")
		act()
		return procField(pid, "io", "syscw") - writes, procField(pid, "task/*/status", "voluntary_ctxt_switches") - wakeUps
	}
	const settle, idle = 3 * time.Second, 10 * time.Second
	time.Sleep(settle)
	busyWrites, busyWakeUps := during(func() {
		must(c.Call(b.ctx, op.SessionCreate, op.SessionCreateInput{Project: large.Repo, Title: "One change"}))
		many.await("One change", true)
	})
	time.Sleep(settle)
	writes, wakeUps := during(func() { time.Sleep(idle) })
	report("Dashboard, requests and drawing in 10 idle seconds", "writes", writes, "one new Session", busyWrites, atMost(0))
	report("Dashboard, in 10 idle seconds", "wake-ups", wakeUps, "one new Session", busyWakeUps, atMost(0))
}

func (b bench) dashboardScroll() {
	const items, lines, lastWords = 5000, 20_000, `Turn 1 completed`
	small, c, _ := b.scriptedWorld(0)
	defer small.Close()
	b.longSession(small, c, items/100, lines/100)
	large, c, _ := b.scriptedWorld(0)
	defer large.Close()
	id := b.longSession(large, c, items, lines)
	short, long := newWindow(small), newWindow(large)
	defer short.Close()
	defer long.Close()
	jumps := func(w window, start, end string) func() float64 {
		return func() float64 { return (w.press("G", end) + w.press("g", start)) / 2 }
	}

	took := medians(9, func() float64 { return long.open(lastWords) }, timedCommand(func() *exec.Cmd { return large.Maia("session", "log", id) }))
	report("Dashboard, start to the end of a 5,000-item timeline", "ms", took[0], "`maia session log`", took[1], atMost(2))
	short.open(lastWords)
	check(errors.Join(long.Press("Enter", "g"), short.Press("Enter", "g")))
	long.await("G follows", true)
	short.await("G follows", true)
	took = medians(51, jumps(long, " 1 of ", lastWords), jumps(short, " 1 of ", lastWords))
	report("Dashboard, a key in a 5,000-item timeline", "ms", took[0], "50 items", took[1], atMost(1.5))

	const heading, lastLine = `sum1.go  added`, ` 200 \+ total`
	long.press("d", heading)
	short.press("d", heading)
	took = medians(51, jumps(long, heading, lastLine), jumps(short, heading, lastLine))
	report("Dashboard, a key in a 20,000-line diff", "ms", took[0], "200 lines", took[1], atMost(1.5))
}
