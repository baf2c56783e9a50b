package routine

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/cron"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// lookEvery is how soon a suspend or a step of the clock is noticed. No timer runs through either.
	lookEvery = 50 * time.Second
	// lateAfter is the delay past which a tick was missed, and not merely slow.
	lateAfter = 2 * time.Minute
	// planBatch bounds the Routines of one transaction.
	planBatch = 128
)

var (
	setNext      = store.SQL(`UPDATE routines SET next_at = ?, due_at = ?, planned_at = ? WHERE seq = ?`)
	plannedAfter = store.Select(row+`WHERE r.seq IN (SELECT seq FROM routines INDEXED BY routines_planned WHERE due_at > 0 AND planned_at > ?)`, columns)
	dueBy        = store.Select(row+`WHERE due_at > 0 AND due_at <= ? ORDER BY due_at LIMIT ?`, columns)
	firstDue     = store.Moment(`SELECT min(due_at) FROM routines WHERE due_at > 0`)
)

// dueAt adds the jitter, which is the same for a tick whenever it is asked, and ends before the next.
func (r Routine) dueAt(schedule cron.Schedule, scheduled time.Time) time.Time {
	if r.Jitter == "" {
		return scheduled
	}
	most := max(0, min(op.Patience{Timeout: r.Jitter}.Limit(), schedule.Next(scheduled).At.Sub(scheduled)*9/10).Milliseconds())
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", r.ID, r.Revision, scheduled.Unix()))
	return scheduled.Add(time.Duration(binary.BigEndian.Uint64(digest[:])%uint64(most+1)) * time.Millisecond)
}

func (r Routine) scheduleAfter(tx *store.Tx, after time.Time) {
	schedule, err := cron.Parse(r.Cron, r.Timezone)
	if err != nil || r.State != op.RoutineActive {
		setNext.Exec(tx, 0, 0, 0, r.seq)
		return
	}
	next := schedule.Next(after).At
	setNext.Exec(tx, next.UnixMilli(), r.dueAt(schedule, next).UnixMilli(), tx.Now.UnixMilli(), r.seq)
}

// Plan records the ticks that have fallen due, and returns when to look again, or the zero time.
func Plan(c *journal.Change) time.Time {
	first := firstDue.One(c.Tx)
	if first.IsZero() {
		return first
	}
	for _, r := range plannedAfter.All(c.Tx, c.Now.Add(lookEvery).UnixMilli()) { // the clock was set back; no time gets two ticks
		r.scheduleAfter(c.Tx, c.Now)
	}
	if first = firstDue.One(c.Tx); !first.IsZero() && !first.After(c.Now) {
		for _, r := range dueBy.All(c.Tx, c.Now.UnixMilli(), planBatch) {
			planOne(c, r)
		}
		first = firstDue.One(c.Tx)
	}
	if first.IsZero() {
		return first
	}
	return admission.Earlier(first, c.Now.Add(lookEvery))
}

// flush records the ticks whose time has come under terms that are about to end, whatever their jitter.
func (r Routine) flush(c *journal.Change) {
	r.Jitter = ""
	planOne(c, r)
}

func planOne(c *journal.Change, r Routine) {
	schedule, err := cron.Parse(r.Cron, r.Timezone)
	if r.Next.IsZero() || err != nil {
		r.scheduleAfter(c.Tx, c.Now)
		return
	}
	keep, last := 1, r.Next.Add(-time.Millisecond)
	if r.CatchUp == op.CatchUpAll {
		keep = r.maxOpen()
	}
	var due []time.Time
	missed := op.Fire{Trigger: op.CronTrigger, State: op.FireMissed, Reason: "the Node was not running"}
	miss := func() { missed.At, missed.Count, due = cmp.Or(missed.At, due[0]), missed.Count+1, due[1:] }
	for firing := schedule.Next(last); !r.dueAt(schedule, firing.At).After(c.Now); firing = schedule.Next(last) {
		last = firing.At
		if firing.Missing {
			r.recordScheduled(c, op.Fire{Trigger: op.CronTrigger, At: last, State: op.FireSkipped, Reason: "its local time did not exist, since the clocks changed"})
		} else if due = append(due, last); len(due) > keep {
			miss()
		}
	}
	if r.CatchUp == op.CatchUpNone && len(due) > 0 && c.Now.Sub(r.dueAt(schedule, due[0])) > lateAfter {
		miss()
	}
	if missed.Count > 0 {
		r.record(c, missed, "missed "+strconv.FormatInt(missed.At.Unix(), 10), 0)
	}
	overlaps := r.overlap() == op.OverlapSkip && countOpen.One(c.Tx, r.seq) > 0 // those that are caught up together run in turn
	for _, at := range due {
		r.recordScheduled(c, r.admit(c.Tx, op.Fire{Trigger: op.CronTrigger, At: at}, overlaps))
	}
	r.scheduleAfter(c.Tx, last)
}

func (r Routine) recordScheduled(c *journal.Change, fire op.Fire) {
	r.record(c, fire, strconv.FormatInt(fire.At.Unix(), 10), 0)
}
