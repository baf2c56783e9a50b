package ledger

import (
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

type task struct {
	seq, run int64
	name     string
	after    []string
	// wanted means that it is owed a dispatch, and open that the end of its last has not been acted on.
	wanted, open, cancelled bool
	retries                 int
	session                 string
	// problem is why it could not be dispatched.
	problem string

	// turn and turnState are those of its last dispatch.
	turn      int64
	turnState op.TurnState
	attempts  int
	// A person's Task has patience.
	patience  time.Duration
	expiresAt time.Time
	answered  bool
}

const taskRow = `
	SELECT k.seq, run, name, needs, wanted, open, cancelled, retries, k.session, problem, patience, expires_at, answered,
		coalesce(t.seq, 0), coalesce(t.state, ''), (SELECT count(*) FROM dispatches WHERE task = k.seq)
	FROM tasks k LEFT JOIN turns t ON t.seq = (SELECT max(turn) FROM dispatches WHERE task = k.seq) `

func taskColumns(t *task) store.Columns {
	return store.Columns{
		&t.seq, &t.run, &t.name, store.JSON(&t.after), &t.wanted, &t.open, &t.cancelled, &t.retries, &t.session, &t.problem,
		&t.patience, store.Time(&t.expiresAt), &t.answered, &t.turn, &t.turnState, &t.attempts,
	}
}

var (
	tasksOf    = store.Select(taskRow+`WHERE run = ? ORDER BY k.seq LIMIT ?3 OFFSET ?2`, taskColumns)
	taskBySeq  = store.Select(taskRow+`WHERE k.seq = ?`, taskColumns)
	taskByName = store.Select(taskRow+`WHERE run = ? AND name = ?`, taskColumns)
	updateTask = store.SQL(`UPDATE tasks SET wanted = ?, open = ?, cancelled = ?, retries = ?, session = ?, problem = ? WHERE seq = ?`)
	selectText = store.Select(`SELECT origin, briefing, prompt FROM task_texts WHERE task = ?`, func(t *text) store.Columns {
		return store.Columns{store.JSON(&t.origin), &t.briefing, &t.prompt}
	})
)

// text is a Task's content.
type text struct {
	origin           session.Origin
	briefing, prompt string
}

func (t task) save(tx *store.Tx) {
	updateTask.Exec(tx, t.wanted, t.open, t.cancelled, t.retries, t.session, t.problem, t.seq)
}

// state leaves out whether a waiting Task is blocked, which depends on others.
func (t task) state() op.WorkState {
	switch {
	case t.open && t.patience > 0:
		return op.WorkAsking
	case t.open:
		return op.WorkRunning
	case t.wanted:
		return op.WorkWaiting
	case t.answered, t.turnState == op.TurnCompleted && t.problem == "":
		return op.WorkDone
	case t.cancelled, t.problem == "" && (t.turnState == op.TurnCancelled || t.turnState == op.TurnInterrupted):
		return op.WorkCancelled
	}
	return op.WorkFailed
}

// chosen returns the Task that a reference names, or all of the Run's.
func chosen(tx *store.Tx, caller admission.Principal, ref op.TaskRef) (run, []task, error) {
	r, err := resolve(tx, caller, ref.Run)
	if err != nil || ref.Task == "" {
		return r, tasksOf.All(tx, r.seq, 0, op.MaxTasks), err
	}
	t, err := store.Only(taskByName.All(tx, r.seq, ref.Task), "Task", ref.Task, "maia ledger show "+op.ShortID(r.id))
	return r, []task{t}, err
}
