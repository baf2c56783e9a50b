package session

import (
	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// urgency is an op.Attention as a number, so that an index can order by it.
type urgency int

var attentions = [...]op.Attention{
	"", op.HasFinished, op.HasStalled, op.HasFailed, op.MissedGoal, op.CannotLand, op.HasLooped, op.NeedsAnswer, op.NeedsApproval,
}

func (u urgency) attention() op.Attention { return attentions[u] }

// attentionRule is the one place where attention is decided, for the Session ?1.
const attentionRule = `coalesce(
	(SELECT max(iif(question, 7, 8)) FROM approvals INDEXED BY approvals_waiting WHERE session = ?1 AND state = 'waiting'),
	iif(hold <> '', 0, NULL),
	iif(looping, 6, NULL),
	(SELECT iif(stalled, 2, 0) FROM turns WHERE session = ?1 AND state = 'running'),
	(SELECT 0 FROM turns WHERE session = ?1 AND state = 'queued'),
	iif(concern, concern, iif(phase <> '', 0, NULL)),
	(SELECT CASE t.state WHEN 'completed' THEN 1 WHEN 'failed' THEN 3 WHEN 'outcome_unknown' THEN 3 END
		FROM turns t WHERE t.seq = last_turn AND last_turn > reviewed),
	0)`

var (
	markReviewed     = store.SQL(`UPDATE sessions SET reviewed = last_turn, concern = 0 WHERE seq = ? AND NOT running_turn AND NOT parked_turn`)
	refreshAttention = store.SQL(`UPDATE sessions SET attention = ` + attentionRule + ` WHERE seq = ?1`)
	setStalled       = store.SQL(`UPDATE turns SET stalled = ? WHERE seq = ?`)
)

// review leaves the revision alone, so that reading a diff does not void the preview of a merge.
func (s *Service) review(c *journal.Change, caller admission.Principal, in op.SessionTarget) (op.Accepted, error) {
	head, err := Target(c.Tx, caller, in)
	if err != nil {
		return op.Accepted{}, err
	}
	markReviewed.Exec(c.Tx, head.Seq)
	refreshAttention.Exec(c.Tx, head.Seq)
	c.Emit("session.reviewed", head.ID, "")
	return s.Notify(c, SeenBy(c.Tx, caller, head)).Accepted(), nil
}

// MarkStalled records that the running turn has gone quiet for long, or has spoken again.
func MarkStalled(c *journal.Change, a Activation, stalled bool) error {
	head, _, err := current(c.Tx, a)
	if err == nil && head.running != 0 {
		setStalled.Exec(c.Tx, stalled, head.running)
		if changed(c.Tx, head.Seq).attention.attention() == op.HasStalled {
			c.Emit("turn.stalled", head.ID, "")
		}
	}
	return err
}
