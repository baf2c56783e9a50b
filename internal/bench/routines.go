package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/routine"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
)

func (b bench) routines() {
	w, c, ids := b.scriptedWorld(1)
	defer w.Close()
	must(rig.Output(w.Maia("source", "add", "ci", "--type", "matched", "--type", "unheard", "--per-minute", "1000000")))
	for i := range 1000 {
		definition := fmt.Sprintf(`{"source": "ci", "event": "matched", "when": "data.branch == 'b%d' && data.tries > 1", "prompt": "Go", "max_chain": 1000}`, i)
		check(os.MkdirAll(filepath.Join(w.Repo, ".maia/routines"), 0o700))
		check(os.WriteFile(filepath.Join(w.Repo, ".maia/routines", fmt.Sprintf("r%d.jsonc", i)), []byte(definition), 0o600))
	}
	must(rig.Output(w.Maia("routine", "admit", "--yes")))
	serial := 0
	ingest := func(eventType, branch string) {
		serial++
		event := op.NewEvent{Type: eventType, ID: strconv.Itoa(serial), Data: op.JSON(`{"branch":"` + branch + `","tries":2}`)}
		must(c.Call(b.ctx, op.EventIngest, op.EventIngestInput{Source: "ci", NewEvent: event}))
	}
	rename := func() float64 {
		serial++
		in := op.SessionRenameInput{Title: "Title " + strconv.Itoa(serial),
			Session: ids[0]}
		return timed(func() { must(c.Call(b.ctx, op.SessionRename, in)) })
	}
	took := medians(300, func() float64 { return timed(func() { ingest("matched", "none") }) }, func() float64 { return timed(func() { ingest("unheard", "none") }) }, rename)
	report("Added to an event by 1,000 Routines", "ms", took[0]-took[1], "one durable command", took[2], atMost(1))

	var tick int64
	launch := medians(30, func() float64 {
		time.Sleep(pause)
		ingest("matched", "b7")
		tick++
		return timed(func() {
			if fire := must(c.Call(b.ctx, op.RoutineAwait, op.FireRef{Tick: tick})); fire.Run == "" {
				check(errors.New(fire.Reason))
			}
		})
	})
	report("An event committed, to its Session queued", "ms", launch[0], "one durable command", took[2], atMost(3))
}

// idleRoutines stores its Routines while no Node runs, since checking each against the repository would take minutes.
func (b bench) idleRoutines() {
	const count, idle = 10_000, 55 * time.Second // long enough for a look at the clock
	w, _, _ := b.scriptedWorld(1)
	defer w.Close()
	must(rig.Output(w.Maia("node", "stop")))
	s := must(store.Open(b.ctx, layout.Home{Dir: w.Home}.Database()))
	check(errors.Join(journal.Write(b.ctx, s, func(c *journal.Change) error {
		p, err := project.Resolve(c.Tx, admission.Node, filepath.Base(w.Repo))
		for i := 0; i < count && err == nil; i++ {
			routine.Save(c, p.ID, "r"+strconv.Itoa(i), routine.Terms{Cron: "0 0 29 2 *", Prompt: "Go"})
		}
		return err
	}), s.Close()))
	must(rig.Output(w.Maia("node", "start")))
	pid := must(must(w.Client()).Call(b.ctx, op.NodeStatus, op.None{})).PID
	used := func() (millis float64) {
		for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
			millis += must(strconv.ParseFloat(strings.Fields(string(must(os.ReadFile(path))))[0], 64)) / 1e6
		}
		return millis
	}
	time.Sleep(5 * time.Second)
	before := used()
	time.Sleep(idle)
	report("Processor time with 10,000 idle Routines", "ms", used()-before, "the time that passed", float64(idle.Milliseconds()), atMost(0.001))
}
