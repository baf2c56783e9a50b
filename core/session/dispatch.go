package session

import (
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	selectSlots = store.Select(`
		SELECT session, running_turn AND asked_at IS NULL, retiring, unloading, coalesce(asked_at, idle_since) AS since FROM (
			SELECT activations.*, running_turn, (
				SELECT iif(min(question), min(asked_at), NULL) FROM approvals WHERE turn = running_turn AND state = 'waiting') AS asked_at
			FROM activations CROSS JOIN sessions ON seq = session)
		ORDER BY running_turn <> 0, since`,
		func(s *admission.Slot) store.Columns {
			return store.Columns{&s.Session, &s.Working, &s.Retiring, &s.Unloading, store.Time(&s.IdleSince)}
		})
	selectActive = store.Select(`SELECT id, a.epoch FROM activations a CROSS JOIN sessions ON seq = session`,
		func(a *Activation) store.Columns { return store.Columns{&a.Session, &a.Epoch} })
	markUnloading = store.SQL(`UPDATE activations SET unloading = 1 WHERE session = ?`)
	retire        = store.SQL(`UPDATE activations SET retiring = 1 WHERE session = ?`)
	retireWhere   = store.SQL(`
		UPDATE activations SET retiring = 1 WHERE EXISTS (
			SELECT 1 FROM sessions JOIN connections c ON c.id = connection WHERE seq = session AND ? IN (c.id, c.executor, project))`)
	allRunning   = store.Select(headRow+`WHERE seq IN (SELECT session FROM activations) AND running_turn <> 0`, headColumns)
	countWaiting = store.Scalar[int](`SELECT count(*) FROM approvals WHERE state = 'waiting'`)
	lastSession  = store.Scalar[int64](`SELECT coalesce(max(seq), 0) FROM sessions`)
	selectLoad   = store.Select(`
		SELECT (SELECT count(*) FROM activations), (SELECT count(*) FROM turns WHERE state = 'running'),
			(SELECT count(*) FROM turns WHERE state = 'queued')`,
		func(l *op.Load) store.Columns { return store.Columns{&l.Live, &l.Running, &l.Queued} })
)

// Dispatched is what the host must do after one step of the dispatcher.
type Dispatched struct {
	// Active are all the activations. Each needs someone to carry out its Orders.
	Active []Activation
	// Revisit is when to step again if nothing wakes Queue first. It is zero when there is no such time.
	Revisit time.Time
	// Waiting means that some turn was ready while the dispatcher was paused.
	Waiting bool
}

// Dispatch is one step of the only dispatcher: it grants slots, starts turns and unloads idle activations.
func (s *Service) Dispatch(c *journal.Change, capacity admission.Capacity) Dispatched {
	revisit := admission.Earlier(s.expire(c), s.endRests(c))
	for _, f := range s.followers {
		if f.Due != nil {
			revisit = admission.Earlier(revisit, f.Due(c))
		}
	}
	if capacity.Draining {
		requeueUnplaced(c, true)
	}
	slots := selectSlots.All(c.Tx)
	var won []int64
	if !capacity.Draining && !capacity.Paused {
		queue, working := schedule{s, c, map[string]int{}}, 0
		for _, slot := range slots {
			if slot.Working && !slot.Unloading {
				working++
			}
		}
		won = queue.choose(capacity.Slots - working)
		if borrowers := queue.borrowers(); borrowers != nil {
			for _, seq := range borrowers {
				s.startBorrower(c, headBySeq.One(c.Tx, seq), slots)
			}
			slots = selectSlots.All(c.Tx)
		}
	}
	grants := admission.Grant(capacity, slots, won, c.Now)
	for _, seq := range grants.Unload {
		markUnloading.Exec(c.Tx, seq)
		head := headBySeq.One(c.Tx, seq)
		beginParking(c.Tx, head.running)
		c.Wake(Changed(head.ID))
	}
	for _, seq := range grants.Launch {
		activate(c, headBySeq.One(c.Tx, seq))
	}
	for _, seq := range append(grants.Launch, grants.Start...) {
		s.start(c, headBySeq.One(c.Tx, seq))
	}
	return Dispatched{
		Active:  selectActive.All(c.Tx),
		Revisit: admission.Earlier(admission.Earlier(grants.Revisit, revisit), connection.NextReset(c.Tx)),
		Waiting: capacity.Paused && (projectAfter.One(c.Tx, "") != "" || allGranted.All(c.Tx) != nil),
	}
}

// Retire has a Session's activation unloaded as soon as it is idle.
func Retire(tx *store.Tx, head Head) {
	retire.Exec(tx, head.Seq)
	tx.Wake(Queue)
}

// RetireUsing retires the activations of one Connection, executor or Project, so that their next turns see its change.
func RetireUsing(tx *store.Tx, subject string) {
	retireWhere.Exec(tx, subject)
	tx.Wake(Queue)
}

var retireOfAgent = store.SQL(`
	UPDATE activations SET retiring = 1 WHERE (SELECT substr(agent_name, 1, length(?1) + 1) FROM sessions WHERE seq = session) = ?1 || '@'`)

// RetireOfAgent does the same for the Sessions of one Agent.
func RetireOfAgent(tx *store.Tx, name string) {
	retireOfAgent.Exec(tx, name)
	tx.Wake(Queue)
}

// InterruptAll asks every running turn to end.
func (s *Service) InterruptAll(c *journal.Change) {
	for _, head := range allRunning.All(c.Tx) {
		s.interruptCurrent(c, head)
		changed(c.Tx, head.Seq)
	}
}

// Load counts activations and turns.
func Load(tx *store.Tx) op.Load { return selectLoad.One(tx) }

// RequestsWaiting counts the approvals and the questions that wait.
func RequestsWaiting(tx *store.Tx) int { return countWaiting.One(tx) }

// Created counts the Sessions that there have ever been.
func Created(tx *store.Tx) int64 { return lastSession.One(tx) }
