package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/budget"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var errRolledBack = errors.New("rolled back")

func (b bench) schedule() {
	short, closeShort := b.queued(100)
	defer closeShort()
	long, closeLong := b.queued(10_000)
	defer closeLong()
	took := medians(500, long, short)
	report("A scheduling decision, 10,000 queued", "ms", took[0], "100 queued", took[1], atMost(1.5))
}

// queued returns a function that times one decision on a queue of this length, and leaves the queue as it was.
func (b bench) queued(length int) (decide func() float64, closeStore func()) {
	dir := must(os.MkdirTemp("", "maia-schedule"))
	s := must(store.Open(b.ctx, filepath.Join(dir, "maia.sqlite")))
	sessions := session.New(s, session.Host{})
	budgets := budget.New(sessions, func(string) bool { return false })
	check(journal.Write(b.ctx, s, func(c *journal.Change) error {
		account := must(connection.Add(c, connection.Connection{Name: "bench", Executor: "scripted"}))
		must(budgets.Set(c, budget.Scope{Kind: budget.NodeScope, Per: op.Daily}, op.Caps{MaxTokens: 1e9}, false))
		for i := range length {
			path := "/project" + strconv.Itoa(i%20)
			p := must(project.Add(c, op.Project{Path: path, GitDir: path + "/.git"}))
			_, _, err := sessions.Create(c, session.Origin{Project: p.ID, Connection: account.ID, Title: strconv.Itoa(i), Prompt: "Go", Containment: op.Sandboxed})
			check(err)
		}
		return nil
	}))
	decide = func() (took float64) {
		var step session.Dispatched
		err := journal.Write(b.ctx, s, func(c *journal.Change) error {
			took = timed(func() { step = sessions.Dispatch(c, admission.Capacity{Slots: 1}) })
			return errRolledBack
		})
		if !errors.Is(err, errRolledBack) || len(step.Active) != 1 {
			check(fmt.Errorf("a step started %d turns: %w", len(step.Active), err))
		}
		return took
	}
	return decide, func() { check(errors.Join(s.Close(), os.RemoveAll(dir))) }
}
