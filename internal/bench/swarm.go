package main

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
)

// lanes is how many Tasks of a plan can run side by side.
const lanes = 10

func (b bench) message() {
	w, c, ids := b.scriptedWorld(2)
	defer w.Close()
	recipient := op.SessionRef{Session: ids[0]}
	next, detach := iter.Pull2(c.Stream(b.ctx, op.SessionAttach, op.SessionAttachInput{SessionRef: recipient, Stay: true}))
	defer detach()
	await := func(wanted func(op.Record) bool) op.Record {
		for {
			record, err, open := next()
			if check(err); !open {
				panic("the recipient's stream ended")
			} else if wanted(record) {
				return record
			}
		}
	}
	await(func(r op.Record) bool { return r.CaughtUp })

	serial := 0
	rename := func() {
		serial++
		in := op.SessionRenameInput{Title: "Title " + strconv.Itoa(serial),
			Session: ids[1]}
		must(c.Call(b.ctx, op.SessionRename, in))
	}
	// The pause lets the last turn's snapshot finish. Waking from it would add the same to both times, and flatter the ratio.
	warm := func(act func()) float64 {
		time.Sleep(pause)
		for range 5 {
			rename()
		}
		return timed(act)
	}
	took := medians(100, func() float64 {
		text := "Note " + strconv.Itoa(serial)
		took := warm(func() {
			must(c.Call(b.ctx, op.MessageSend, op.MessageSendInput{Session: recipient.Session, Text: text}))
			await(func(r op.Record) bool {
				return r.Item != nil && r.Item.Kind == op.PromptItem && strings.HasSuffix(r.Item.Text, text)
			})
		})
		if turn := await(func(r op.Record) bool { return r.Ended != nil }).Ended; turn.State != op.TurnCompleted {
			check(fmt.Errorf("a wake-up was %s: %w", turn.State, turn.Failure))
		}
		return took
	}, func() float64 { return warm(rename) })
	report("A message, to its recipient's turn dispatched", "ms", took[0], "one durable command", took[1], atMost(3))
}

// plan runs the small plan before and after the large one, which is too long to repeat.
func (b bench) plan() {
	before, large, after := b.runPlan(100), b.runPlan(1000), b.runPlan(100)
	report("A plan of 1,000 Tasks, run to its end", "s", large/1000, "100 Tasks", (before+after)/2/1000, atMost(12))
}

// runPlan times a plan in a new home, so that none pays for the Sessions and branches of another.
func (b bench) runPlan(tasks int) float64 {
	w := must(rig.NewWorld(map[string]string{"a.txt": "a\n"}, b.Scripted))
	defer w.Close()
	must(rig.Output(w.Maia("connection", "add", "bench", "--executor", "scripted")))
	c := must(w.Client())
	in := op.LedgerStartInput{Project: w.Repo, Plan: lattice(tasks)}
	var last op.RunSummary
	took := timed(func() {
		run := must(c.Call(b.ctx, op.LedgerStart, in))
		for summary, err := range c.Stream(b.ctx, op.LedgerWait, op.LedgerWaitInput{RunRef: run}) {
			last = must(summary, err)
		}
	})
	if last.State != op.WorkDone {
		check(fmt.Errorf("a plan of %d Tasks is %s: %s", tasks, last.State, last.Summary))
	}
	return took
}

// lattice is rows of Tasks, each after two of the row before. Each rewrites its lane's file, so there is always work
// to combine, and the tree does not grow with the plan.
func lattice(tasks int) (plan op.Plan) {
	name := func(row, lane int) string { return fmt.Sprintf("row%d-lane%d", row, lane%lanes) }
	for i := range tasks {
		row, lane := i/lanes, i%lanes
		task := op.PlannedTask{Name: name(row, lane), Retries: new(0),
			Prompt: fmt.Sprintf(";; run echo %d > lane%d.txt ;; say Done", row, lane)}
		if row > 0 {
			task.After = []string{name(row-1, lane), name(row-1, lane+1)}
		}
		plan.Tasks = append(plan.Tasks, task)
	}
	return plan
}
