package ledger

import (
	"slices"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// A person's Task has no Session. It is open from when it is ready until it is answered, refused or expired.

var (
	setExpiry  = store.SQL(`UPDATE tasks SET expires_at = ? WHERE seq = ?`)
	setAnswer  = store.SQL(`UPDATE task_texts SET answer = ? WHERE task = ?`)
	answerOf   = store.Scalar[string](`SELECT answer FROM task_texts WHERE task = ?`)
	markAnswer = store.SQL(`UPDATE tasks SET answered = 1 WHERE seq = ?`)
	allAsking  = store.Select(taskRow+`WHERE expires_at > 0 ORDER BY expires_at LIMIT ?`, taskColumns)
)

func ask(c *journal.Change, r run, t *task) {
	t.open = true
	setExpiry.Exec(c.Tx, c.Now.Add(t.patience).UnixMilli(), t.seq)
	c.Wake(session.Queue) // the dispatcher keeps the time
	c.Emit("task.asking", r.id, t.name)
}

// closeAsk ends a person's Task: as done, unless there is a problem.
func (l *Service) closeAsk(c *journal.Change, t task, problem string) {
	setExpiry.Exec(c.Tx, 0, t.seq)
	t.open, t.problem = false, problem
	t.answered = problem == "" && !t.cancelled
	if t.answered {
		markAnswer.Exec(c.Tx, t.seq)
		satisfy.Exec(c.Tx, t.seq)
	}
	t.save(c.Tx)
	r := runBySeq.One(c.Tx, t.run)
	c.Emit("task."+string(t.state()), r.id, t.name)
	c.Wake(r.topic())
	l.advance(c, r)
}

func (l *Service) expireAsks(c *journal.Change) time.Time {
	for {
		first, found := allAsking.Find(c.Tx, 1)
		if !found || first.expiresAt.After(c.Now) {
			return first.expiresAt
		}
		l.closeAsk(c, first, "nobody answered within "+first.patience.String())
	}
}

func (l *Service) answer(c *journal.Change, caller admission.Principal, in op.LedgerAnswerInput) (op.RunRef, error) {
	r, tasks, err := chosen(c.Tx, caller, in.TaskRef)
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return !t.expiresAt.After(c.Now) })
	switch {
	case err != nil:
		return op.RunRef{}, err
	case len(tasks) == 0:
		return op.RunRef{}, op.Errorf(op.Conflict, "nothing there waits for an answer").Next("see `maia ledger questions`")
	case len(tasks) > 1:
		return op.RunRef{}, op.Errorf(op.Conflict, "%d of the Run's Tasks wait for an answer", len(tasks)).Next("choose one, as with --task %s", tasks[0].name)
	}
	setAnswer.Exec(c.Tx, l.mask(in.Answer), tasks[0].seq)
	var problem string
	if in.Refuse {
		problem = "a person refused it"
	}
	l.closeAsk(c, tasks[0], problem)
	c.About(r.id)
	return op.RunRef{Run: r.id}, nil
}

func questions(tx *store.Tx, _ admission.Principal, _ op.None) (page op.Page[op.RunQuestion], _ error) {
	for _, t := range allAsking.All(tx, op.MaxPageSize) {
		r := runBySeq.One(tx, t.run)
		page.Items = append(page.Items, op.RunQuestion{
			Run: r.id, Title: r.title, Task: t.name, Question: session.Cut(selectText.One(tx, t.seq).prompt, fullBytes), ExpiresAt: t.expiresAt,
		})
	}
	return page, nil
}
