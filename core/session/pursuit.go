package session

import (
	"cmp"
	"slices"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Owed is woken when the Node may owe a Session a check or a merge.
const Owed store.Topic = "owed"

// Aim is what a Session is asked to reach, and what becomes of its work then.
type Aim struct {
	Wanted op.Aim
	Merge  bool
	// Shell has the identity that the merge is made under.
	Shell []string
}

// Pursuit is the work on a Session that goes on between its turns. Package goal decides it.
type Pursuit struct {
	Goal    *op.Goal
	Landing *op.Landing
	Merge   MergeOrder
	// Begun means that the goal has had a turn or a check, and Unjudged is a turn whose end is not acted on yet.
	Begun     bool
	Unjudged  int64
	CheckOwed bool
	// Fruitless counts the turns in a row that changed no file.
	Fruitless int
	// Turn was the Session's last when this changed. Stamp counts the changes, and so fences off a late verdict.
	Turn, Stamp int64
}

// MergeOrder is how a Session's work is to land.
type MergeOrder struct {
	Check, Message string
	Squash         bool
	// Approved is the digest of the changes to protected paths that a person has confirmed.
	Approved string
	// Authority is who asked, for the receipts.
	Authority string
	Shell     []string
}

// Seeking reports whether the goal is active.
func (p Pursuit) Seeking() bool { return p.Goal != nil && p.Goal.State == op.GoalActive }

// Merging reports whether the work is in the merge queue, or with its agent on the way there.
func (p Pursuit) Merging() bool {
	return p.Landing != nil && (p.Landing.State == op.LandingQueued || p.Landing.State == op.LandingFixing)
}

func (p Pursuit) phase() op.SessionState {
	switch {
	case p.Landing != nil && p.Landing.State == op.LandingQueued:
		return op.InMergeQueue
	case p.CheckOwed:
		return op.Checking
	}
	return ""
}

var (
	selectPursuit = store.Select(`SELECT pursuit FROM sessions WHERE seq = ?`, func(p *Pursuit) store.Columns { return store.Columns{store.JSON(p)} })
	setPursuit    = store.SQL(`
		UPDATE sessions SET pursuit = ?1, pursues = ?2, concern = ?3, phase = ?4,
			phase_order = iif(phase = ?4, phase_order, (SELECT coalesce(max(phase_order), 0) + 1 FROM sessions WHERE phase <> '')),
			phase_since = iif(phase = ?4, phase_since, ?5)
		WHERE seq = ?6`)
	allOwed  = store.Select(headRow+`INDEXED BY sessions_owed WHERE phase <> '' AND NOT `+holdRule+` AND NOT running_turn ORDER BY phase_order`, headColumns)
	setCheck = store.SQL(`UPDATE prompts SET check_run = ? WHERE turn = ?`)
	checkOf  = store.Select(`SELECT check_run FROM prompts WHERE turn = ?`, func(r **op.CheckRun) store.Columns { return store.Columns{store.JSON(r)} })
)

// PursuitOf returns a Session's.
func PursuitOf(tx *store.Tx, head Head) Pursuit { return selectPursuit.One(tx, head.Seq) }

// Pursue stores a Pursuit, and returns the Session as it then stands. concern is the attention that it asks for, if any.
func Pursue(tx *store.Tx, head Head, p Pursuit, concern op.Attention) Head {
	p.Turn, p.Stamp = headBySeq.One(tx, head.Seq).last, p.Stamp+1
	setPursuit.Exec(tx, store.Encode(p), p.Seeking() || p.Merging(), slices.Index(attentions[:], concern), p.phase(), tx.Now.UnixMilli(), head.Seq)
	return changed(tx, head.Seq)
}

// AllOwed lists the Sessions that are owed a check or a merge, in the order that they came to be.
func AllOwed(tx *store.Tx) []Head { return allOwed.All(tx) }

// Occupy is Claim, for the check or the merge that a Session is owed.
func Occupy(c *journal.Change, head Head) {
	setBusy.Exec(c.Tx, head.Phase, head.Seq)
	c.About(head.ID)
}

// RecordCheck keeps a check's run with the Session's last turn, whose content it is from then on.
func (s *Service) RecordCheck(c *journal.Change, head Head, run op.CheckRun) op.CheckRun {
	run.Output = s.host.Mask(run.Output)
	setCheck.Exec(c.Tx, store.Encode(run), head.last)
	c.After(func() { s.feed.publish(head.ID, op.Record{Item: new(run.Item())}) })
	event := "check.failed"
	if run.Passed() {
		event = "check.passed"
	}
	c.Emit(event, head.ID, "")
	return run
}

// Aim hands what a Session is asked to reach to the followers that act on it.
func (s *Service) Aim(c *journal.Change, head Head, aim Aim) Head {
	if aim.Wanted == (op.Aim{}) && !aim.Merge {
		return head
	}
	for _, f := range s.followers {
		if f.Aimed != nil {
			f.Aimed(c, head, aim)
		}
	}
	return headBySeq.One(c.Tx, head.Seq)
}

// Continue queues a turn of the Node's own, which goes on with the Session's last and takes its place in the queue.
// Only a budget or a stop refuses it.
func (s *Service) Continue(c *journal.Change, head Head, summary, text string) error {
	return s.continueTurn(c, head, turnBySeq.One(c.Tx, head.last), Prompt{Summary: summary, Text: text})
}

func (s *Service) continueTurn(c *journal.Change, head Head, t turn, prompt Prompt) error {
	prompt.chain, prompt.Class, prompt.Hops = t.chain, cmp.Or(prompt.Class, max(t.class, PersonClass)), KinOf(c.Tx, head.ID).Hops
	if head.Ended() {
		return head.errEnded()
	} else if err := s.admits(c.Tx, head, prompt); err != nil {
		return err
	}
	s.enqueue(c, head, prompt)
	changed(c.Tx, head.Seq)
	return nil
}

// CancelContinuations withdraws the turns that the Node has queued by itself. The caller then calls Notify.
func (s *Service) CancelContinuations(c *journal.Change, head Head) Head {
	for _, t := range queuedTurns.All(c.Tx, head.Seq) {
		if t.chain != t.seq && t.StartedAt.IsZero() {
			s.end(c, head, t, op.TurnCancelled, nil)
			head = changed(c.Tx, head.Seq)
		}
	}
	return head
}

var lastOfChain = store.Scalar[int64](`SELECT max(seq) FROM turns WHERE session = ?1 AND number >= ?2 AND chain = ?3`)

// LastOfChain returns a turn's latest continuation, or the turn itself.
func LastOfChain(tx *store.Tx, seq int64) Outcome {
	t := turnBySeq.One(tx, seq)
	return OutcomeOf(tx, lastOfChain.One(tx, t.session, t.Number, t.chain))
}

// Halt ends what the Node does for a Session by itself: its goal, its merge and its continuations.
func (s *Service) Halt(c *journal.Change, head Head) Head { return s.Notify(c, s.halt(c, head)) }

func (s *Service) halt(c *journal.Change, head Head) Head {
	for _, f := range s.followers {
		if f.Halted != nil {
			f.Halted(c, head)
		}
	}
	return s.CancelContinuations(c, headBySeq.One(c.Tx, head.Seq))
}
