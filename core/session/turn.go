package session

import (
	"cmp"
	"strconv"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

type turn struct {
	op.Turn
	seq, session int64
	sent         bool // the prompt may have reached the agent
	interrupt    bool
	parking      bool
	wake, free   bool
	class        Class
	chain        int64
	dueAt        time.Time
	reply        int64
	kept         string // content, trace or summary
}

// shownFields are what callers see of a turn t and its prompt. They read as an empty turn where there is none.
const shownFields = `
	coalesce(t.id, ''), coalesce(t.number, 0), coalesce(t.state, ''), iif(t.kept <> 'content', 'content_unavailable', ''), coalesce(t.snapshot, ''),
	coalesce(summary, ''), coalesce(progress, ''), t.failure, t.usage, t.queued_at, t.started_at, t.ended_at `

func shownColumns(t *op.Turn) store.Columns {
	return store.Columns{
		&t.ID, &t.Number, &t.State, &t.Content, &t.Snapshot, &t.Summary, &t.Progress,
		store.JSON(&t.Failure), store.JSON(&t.Usage), store.Time(&t.QueuedAt), store.Time(&t.StartedAt), store.Time(&t.EndedAt),
	}
}

const turnRow = `SELECT seq, session, sent, interrupt, parking, wake, free, class, chain, due_at, reply, kept,` + shownFields +
	`FROM turns t LEFT JOIN prompts ON turn = seq `

func turnColumns(t *turn) store.Columns {
	own := store.Columns{&t.seq, &t.session, &t.sent, &t.interrupt, &t.parking, &t.wake, &t.free, &t.class, &t.chain, store.Time(&t.dueAt), &t.reply, &t.kept}
	return append(own, shownColumns(&t.Turn)...)
}

var (
	turnBySeq     = store.Select(turnRow+`WHERE seq = ?`, turnColumns)
	turnByNumber  = store.Select(turnRow+`WHERE session = ? AND number = ?`, turnColumns)
	turnByIDRange = store.Select(turnRow+`WHERE id >= ? AND id < ? AND +session = ? LIMIT 2`, turnColumns)
	queuedTurns   = store.Select(turnRow+`WHERE session = ? AND state = 'queued'`, turnColumns)
	countQueued   = store.Scalar[int](`SELECT count(*) FROM turns WHERE session = ? AND state = 'queued'`)
	insertTurn    = store.SQL(`
		INSERT INTO turns (id, session, number, state, queued_at, wake, hops, class, free, due_at, chain)
		VALUES (?1, ?2, (SELECT coalesce(max(number), 0) + 1 FROM turns WHERE session = ?2), 'queued', ?3, ?4, ?5, ?6, ?7, ?8,
			iif(?9, ?9, (SELECT coalesce(max(seq), 0) + 1 FROM turns)))`)
	clearConcern     = store.SQL(`UPDATE sessions SET concern = 0 WHERE seq = ? AND concern`)
	requestInterrupt = store.SQL(`UPDATE turns SET interrupt = 1 WHERE seq = ?`)
	markRunning      = store.SQL(`UPDATE turns SET state = 'running', started_at = iif(started_at, started_at, ?) WHERE seq = ?`)
	markEnded        = store.SQL(`UPDATE turns SET state = ?, failure = ?, ended_at = ?, due_at = 0 WHERE seq = ?`)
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

func (s *Service) send(c *journal.Change, caller admission.Principal, in op.SessionSendInput) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in.SessionTarget)
	if err == nil && in.Steer {
		err = s.require(c.Tx, head, op.CanSteer)
	}
	if err != nil {
		return op.Accepted{}, err
	}
	if err := cmp.Or(head.checkNoHold(c.Tx), project.CheckOpen(c.Tx, head.Project, caller.Session() != ""), admitPrompt(c.Tx, caller, head)); err != nil {
		return op.Accepted{}, err
	}
	if goal := PursuitOf(c.Tx, head).Goal; head.Pursues && caller.Role != op.Operator && goal != nil && goal.Merge { // its work lands unseen
		if _, err := project.Granted(c.Tx, head.Project, op.MergeGrant); err != nil || caller.Role != op.Coordinator {
			return op.Accepted{}, op.Errorf(op.Denied, "the Session's work is to be merged with no preview, so only a person adds to it").Next("wait for it, or tell your user")
		}
	}
	if head.Looping {
		head = SeenBy(c.Tx, caller, head)
	}
	s.mask(&in.Prompt)
	if in.Steer && head.State == op.Running && !turnBySeq.One(c.Tx, head.running).interrupt {
		return s.steer(c, head, in.Prompt)
	}
	prompt, err := s.compose(c.Tx, head, in.Prompt, in.Attachments)
	if err != nil {
		return op.Accepted{}, err
	}
	prompt.Hops, prompt.byPerson = HopsFrom(c.Tx, caller), caller.Role == op.Operator
	return s.Send(c, head, prompt)
}

// Send queues a turn. A person's own takes the place of any that the Node has queued by itself.
func (s *Service) Send(c *journal.Change, head Head, prompt Prompt) (op.Accepted, error) {
	switch {
	case head.Ended() || head.OnHold:
		return op.Accepted{}, head.CheckTakesWork(c.Tx)
	case head.Busy == op.SessionArchive.Name:
		return op.Accepted{}, head.CheckQuiet()
	case countQueued.One(c.Tx, head.Seq) >= op.MaxQueuedTurns:
		return op.Accepted{}, op.Errorf(op.Full, "the Session has reached the limit of %d queued turns", op.MaxQueuedTurns).
			Next("wait with `maia session wait %s`, or make room with `maia session cancel %[1]s`", head.Short())
	}
	if err := checkQueueRoom(c.Tx, head); err != nil {
		return op.Accepted{}, err
	}
	prompt.Text = s.host.Mask(prompt.Text)
	if prompt.byPerson && head.next != 0 {
		head = s.CancelContinuations(c, head)
	}
	head = s.Aim(c, head, prompt.Aim)
	if err := s.admits(c.Tx, head, prompt); err != nil {
		return op.Accepted{}, err
	}
	id := s.enqueue(c, head, prompt)
	return changed(c.Tx, head.Seq).acceptedTurn(id), nil
}

func (s *Service) enqueue(c *journal.Change, head Head, prompt Prompt) (id string) {
	id, summary := store.NewID("turn"), cmp.Or(prompt.Summary, Summarize(prompt.Text))
	if prompt.Hops > 0 || prompt.wake {
		prompt.Class = cmp.Or(prompt.Class, ChildClass)
	}
	seq := insertTurn.Exec(c.Tx, id, head.Seq, c.Now.UnixMilli(), prompt.wake, prompt.Hops, cmp.Or(prompt.Class, PersonClass), prompt.free, prompt.dueAt, prompt.chain)
	insertPrompt.Exec(c.Tx, seq, summary, store.Encode(prompt.Images), prompt.Text)
	for _, image := range prompt.Images {
		useBlob.Exec(c.Tx, seq, image.Digest)
	}
	if prompt.Hops == 0 && !prompt.wake && prompt.chain == 0 {
		resetStarted.Exec(c.Tx, head.Seq)
	}
	if head.Title == "" && !prompt.wake {
		retitle(c, head, summary)
	}
	if prompt.byPerson {
		clearConcern.Exec(c.Tx, head.Seq)
	}
	queued := OutcomeOf(c.Tx, seq)
	for _, f := range s.followers {
		if f.Queued != nil {
			f.Queued(c, head, queued, prompt.byPerson)
		}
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
		return op.Accepted{}, op.Errorf(op.Conflict, "the Session has no queued turn").Next("%s", head.idleHint())
	}
	for _, t := range turns {
		s.cancelQueued(c, head, t)
	}
	return s.changed(c, head.Seq).acceptedTurn(turns[len(turns)-1].ID), nil
}

func (h Head) idleHint() string {
	if h.Phase != "" {
		return "end its check or its merge with `maia goal pause " + h.Short() + "`"
	}
	return "see `maia session turns " + h.Short() + "`"
}

func (s *Service) cancelQueued(c *journal.Change, head Head, t turn) {
	if t.wake && t.StartedAt.IsZero() { // it takes its mail with it, or another would be queued at once
		s.composeWake(c, head, t)
	}
	s.end(c, head, t, op.TurnCancelled, nil)
}

// interrupt binds the request to one turn, so that it can never reach the turn after the one that was meant.
func (s *Service) interrupt(c *journal.Change, caller admission.Principal, in op.TurnRef) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in.SessionTarget)
	if err != nil {
		return op.Accepted{}, err
	}
	t, running := turnBySeq.Find(c.Tx, head.Active())
	if in.Turn != "" {
		if t, err = resolveTurn(c.Tx, head, in.Turn); err != nil {
			return op.Accepted{}, err
		}
	} else if !running {
		return op.Accepted{}, op.Errorf(op.Conflict, "the Session has no running turn").Next("%s", head.idleHint())
	}
	c.About(head.ID)
	s.Abandon(c, t.seq) // one that ended first is what the caller wanted
	return headBySeq.One(c.Tx, head.Seq).acceptedTurn(t.ID), nil
}

// interruptCurrent asks the running turn to end, or ends a parked one. Nothing that it asked can be approved after this.
func (s *Service) interruptCurrent(c *journal.Change, head Head) {
	t, found := turnBySeq.Find(c.Tx, head.Active())
	if !found {
		return
	}
	s.denyWaiting(c, t.seq, "interrupted")
	if t.State == op.TurnParked {
		s.end(c, head, t, op.TurnInterrupted, nil)
		return
	}
	requestInterrupt.Exec(c.Tx, t.seq)
	c.Emit("turn.interrupting", head.ID, t.ID)
}

// start makes a Session's first queued turn its running one.
func (s *Service) start(c *journal.Change, head Head) {
	t := turnBySeq.One(c.Tx, head.next)
	markRunning.Exec(c.Tx, c.Now.UnixMilli(), t.seq)
	setGranted.Exec(c.Tx, 0, head.Seq)
	setLastTurn.Exec(c.Tx, t.seq, head.Seq, true)
	if t.StartedAt.IsZero() {
		if t.wake {
			s.composeWake(c, head, t)
		}
		s.recordTurn(c.Tx, head, t, promptRecord)
	}
	c.Emit("turn.started", head.ID, t.ID)
	s.runs(c, changed(c.Tx, head.Seq), t, true)
}

// end gives a turn its final state. The caller then calls changed.
func (s *Service) end(c *journal.Change, head Head, t turn, state op.TurnState, failure *op.Failure) {
	s.denyWaiting(c, t.seq, "turn_ended")
	s.settleSteers(c, head, t, state)
	if t.State == op.TurnRunning {
		s.runs(c, head, t, false)
	}
	if state == op.TurnInterrupted {
		failure = t.Failure // what cut it, if it was not a person
	}
	if failure != nil {
		s.mask(&failure.Message)
	}
	markEnded.Exec(c.Tx, state, store.Encode(failure), c.Now.UnixMilli(), t.seq)
	setLastTurn.Exec(c.Tx, t.seq, head.Seq, false)
	s.recordTurn(c.Tx, head, t, endedRecord)
	c.Emit(contentEvent, head.ID, turnDigest(c.Tx, s.host.Key, t))
	ended := OutcomeOf(c.Tx, t.seq)
	for _, f := range s.followers {
		if f.Ends != nil {
			f.Ends(c, head, ended)
		}
	}
	c.Emit("turn."+string(state), head.ID, t.ID)
}
