package ledger

import (
	"cmp"
	"slices"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/sdk/op"
)

func (l *Service) retry(c *journal.Change, caller admission.Principal, in op.TaskRef) (op.RunRef, error) {
	r, tasks, err := chosen(c.Tx, caller, in)
	if err := cmp.Or(err, session.SpendMessage(c.Tx, caller)); err != nil {
		return op.RunRef{}, err
	}
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return t.state() != op.WorkFailed && t.state() != op.WorkCancelled })
	if len(tasks) == 0 {
		return op.RunRef{}, op.Errorf(op.Conflict, "nothing there has failed or was cancelled").Next("see `maia ledger show %s`", op.ShortID(r.id))
	}
	for _, t := range tasks {
		origin := selectText.One(c.Tx, t.seq).origin
		if err := cmp.Or(session.CheckNoHold(c.Tx, origin.Project, origin.Connection, t.session), project.CheckOpen(c.Tx, origin.Project, caller.Session() != "")); err != nil {
			return op.RunRef{}, err
		}
		if session.Get(c.Tx, t.session).Ended() { // a stop stands, so the Task starts afresh
			if err := session.AdmitStarts(c.Tx, caller, origin.Project, 1, 0); err != nil {
				return op.RunRef{}, err
			}
			t.session = ""
		}
		t.wanted, t.cancelled, t.problem = true, false, ""
		t.save(c.Tx)
	}
	if r.parent != "" && session.Get(c.Tx, r.parent).Ended() { // whoever retries it has taken it over
		disown.Exec(c.Tx, r.seq)
	}
	l.reopen(c, r)
	l.advance(c, runBySeq.One(c.Tx, r.seq))
	c.Emit("run.retried", r.id, in.Task)
	return op.RunRef{Run: r.id}, nil
}

func (l *Service) cancel(c *journal.Change, caller admission.Principal, in op.TaskRef) (op.RunRef, error) {
	r, tasks, err := chosen(c.Tx, caller, in)
	if err != nil {
		return op.RunRef{}, err
	}
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return !t.wanted && !t.open })
	if len(tasks) == 0 {
		return op.RunRef{}, op.Errorf(op.Conflict, "nothing there is unfinished").Next("see `maia ledger show %s`", op.ShortID(r.id))
	}
	for _, t := range tasks { // all first, or the end of one would start the next
		t.wanted, t.cancelled = false, true
		t.save(c.Tx)
	}
	for _, t := range tasks {
		if t.open && t.patience > 0 {
			l.closeAsk(c, taskBySeq.One(c.Tx, t.seq), "")
		} else if t.open {
			l.sessions.Abandon(c, session.LastOfChain(c.Tx, t.turn).Seq)
			l.sessions.Halt(c, session.Get(c.Tx, t.session))
		}
	}
	l.advance(c, r)
	c.Wake(r.topic())
	c.Emit("run.cancelling", r.id, in.Task)
	return op.RunRef{Run: r.id}, nil
}
