package session

import (
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

type turn struct {
	op.Turn
	seq, session int64
	sent         bool // the prompt may have reached the agent
	interrupt    bool
	reply        int64
}

const turnRow = `
	SELECT seq, session, sent, interrupt, reply, id, number, state, coalesce(summary, ''), failure, usage,
		queued_at, started_at, ended_at
	FROM turns LEFT JOIN prompts ON turn = seq `

func turnColumns(t *turn) store.Columns {
	return store.Columns{
		&t.seq, &t.session, &t.sent, &t.interrupt, &t.reply, &t.ID, &t.Number, &t.State, &t.Summary,
		store.JSON(&t.Failure), store.JSON(&t.Usage), store.Time(&t.QueuedAt), store.Time(&t.StartedAt), store.Time(&t.EndedAt),
	}
}

var (
	turnBySeq     = store.Select(turnRow+`WHERE seq = ?`, turnColumns)
	turnByNumber  = store.Select(turnRow+`WHERE session = ? AND number = ?`, turnColumns)
	turnByIDRange = store.Select(turnRow+`WHERE id >= ? AND id < ? AND +session = ? LIMIT 2`, turnColumns)
	queuedTurns   = store.Select(turnRow+`WHERE session = ? AND state = 'queued'`, turnColumns)
	countQueued   = store.Scalar[int](`SELECT count(*) FROM turns WHERE session = ? AND state = 'queued'`)
	insertTurn    = store.SQL(`
		INSERT INTO turns (id, session, number, state, queued_at)
		VALUES (?1, ?2, (SELECT coalesce(max(number), 0) + 1 FROM turns WHERE session = ?2), 'queued', ?3)`)
	insertPrompt     = store.SQL(`INSERT INTO prompts (turn, summary, text) VALUES (?, ?, ?)`)
	requestInterrupt = store.SQL(`UPDATE turns SET interrupt = 1 WHERE seq = ?`)
	markRunning      = store.SQL(`UPDATE turns SET state = 'running', started_at = ? WHERE seq = ?`)
	markEnded        = store.SQL(`UPDATE turns SET state = ?, failure = ?, ended_at = ? WHERE seq = ?`)
	setLastTurn      = store.SQL(`UPDATE sessions SET last_turn = ?1 WHERE seq = ?2 AND (?3 OR last_turn = 0)`)
)

func resolveTurn(tx *store.Tx, head Head, ref string) (turn, error) {
	var matches []turn
	if number, err := strconv.ParseInt(ref, 10, 64); err == nil {
		matches = turnByNumber.All(tx, head.Seq, number)
	} else {
		from, below := store.IDRange("turn", ref)
		matches = turnByIDRange.All(tx, from, below, head.Seq)
	}
	return store.Only(matches, "turn", ref, "maia session turns "+head.Short())
}

func send(c *journal.Change, caller admission.Principal, in op.SessionSendInput) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in.SessionTarget)
	if err != nil {
		return op.Accepted{}, err
	}
	return sendTo(c, head, in.Prompt)
}

func sendTo(c *journal.Change, head Head, prompt string) (op.Accepted, error) {
	switch {
	case head.held():
		return op.Accepted{}, head.errHeld()
	case head.Busy == op.SessionArchive.Name:
		return op.Accepted{}, head.CheckQuiet()
	case countQueued.One(c.Tx, head.Seq) >= op.MaxQueuedTurns:
		return op.Accepted{}, op.Errorf(op.Full, "the Session has reached the limit of %d queued turns", op.MaxQueuedTurns).
			Next("wait with `maia session wait %s`, or make room with `maia session cancel %[1]s`", head.Short())
	}
	id := enqueue(c, head, prompt)
	return changed(c.Tx, head.Seq).acceptedTurn(id), nil
}

func enqueue(c *journal.Change, head Head, prompt string) (id string) {
	id, summary := store.NewID("turn"), Summarize(prompt)
	insertPrompt.Exec(c.Tx, insertTurn.Exec(c.Tx, id, head.Seq, c.Now.UnixMilli()), summary, prompt)
	if head.Title == "" {
		setTitle.Exec(c.Tx, summary, c.Now.UnixMilli(), head.Seq)
	}
	c.Emit("turn.queued", head.ID, id)
	return id
}

func (s *Service) cancel(c *journal.Change, caller admission.Principal, in op.TurnRef) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in.SessionTarget)
	if err != nil {
		return op.Accepted{}, err
	}
	turns := queuedTurns.All(c.Tx, head.Seq)
	if in.Turn != "" {
		named, err := resolveTurn(c.Tx, head, in.Turn)
		if err != nil {
			return op.Accepted{}, err
		}
		if named.State != op.TurnQueued {
			return op.Accepted{}, op.Errorf(op.Conflict, "turn %d is %s, not queued", named.Number, named.State).
				Next("end a running turn with `maia session interrupt %s`", head.Short())
		}
		turns = []turn{named}
	}
	if len(turns) == 0 {
		return op.Accepted{}, op.Errorf(op.Conflict, "the Session has no queued turn").Next("see `maia session turns %s`", head.Short())
	}
	for _, t := range turns {
		s.end(c, head, t, op.TurnCancelled, nil)
	}
	return changed(c.Tx, head.Seq).acceptedTurn(turns[len(turns)-1].ID), nil
}

// interrupt binds the request to one turn, so that it can never reach the turn after the one that was meant.
func (s *Service) interrupt(c *journal.Change, caller admission.Principal, in op.TurnRef) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in.SessionTarget)
	if err != nil {
		return op.Accepted{}, err
	}
	t, running := turnBySeq.Find(c.Tx, head.running)
	if in.Turn != "" {
		if t, err = resolveTurn(c.Tx, head, in.Turn); err != nil {
			return op.Accepted{}, err
		}
	} else if !running {
		return op.Accepted{}, op.Errorf(op.Conflict, "the Session has no running turn").Next("see `maia session turns %s`", head.Short())
	}
	switch t.State {
	case op.TurnQueued:
		s.end(c, head, t, op.TurnCancelled, nil)
	case op.TurnRunning:
		requestInterrupt.Exec(c.Tx, t.seq)
		c.Emit("turn.interrupting", head.ID, t.ID)
	default: // it ended first, which is what the caller wanted
		c.About(head.ID)
		return head.acceptedTurn(t.ID), nil
	}
	return changed(c.Tx, head.Seq).acceptedTurn(t.ID), nil
}

// start makes a Session's first queued turn its running one.
func (s *Service) start(c *journal.Change, head Head) {
	markRunning.Exec(c.Tx, c.Now.UnixMilli(), head.next)
	setLastTurn.Exec(c.Tx, head.next, head.Seq, true)
	t := turnBySeq.One(c.Tx, head.next)
	s.record(c.Tx, head, storedRecord{turn: t.seq, turnID: t.ID, kind: promptRecord})
	c.Emit("turn.started", head.ID, t.ID)
	changed(c.Tx, head.Seq)
}

// end gives a turn its final state. The caller then calls changed.
func (s *Service) end(c *journal.Change, head Head, t turn, state op.TurnState, failure *op.Failure) {
	markEnded.Exec(c.Tx, state, store.Encode(failure), c.Now.UnixMilli(), t.seq)
	setLastTurn.Exec(c.Tx, t.seq, head.Seq, false)
	s.record(c.Tx, head, storedRecord{turn: t.seq, turnID: t.ID, kind: endedRecord})
	c.Emit("turn."+string(state), head.ID, t.ID)
}
