package session

import (
	"cmp"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// A wake-up is a turn that mail starts. Its prompt is written as it starts, so all that has come by then shares it.

var (
	queuedWake = store.Scalar[int64](`SELECT seq FROM turns WHERE session = ? AND state = 'queued' AND wake AND started_at = 0`)
	setPrompt  = store.SQL(`UPDATE prompts SET text = ? WHERE turn = ?`)
	raiseHops  = store.SQL(`UPDATE turns SET hops = max(hops, ?) WHERE seq = ?`)
	setLooping = store.SQL(`UPDATE sessions SET looping = ? WHERE seq = ?`)
)

// Wake queues a wake-up for an idle Session. One that is woken too often is taken to be in a loop.
func (s *Service) Wake(c *journal.Change, head Head) {
	switch {
	case head.State != op.Idle && (head.State != op.Checking || head.Busy != ""): // mail comes before a check that has not begun
	case head.OnHold || head.Looping || head.Busy == op.SessionArchive.Name:
	case cmp.Or(checkQueueRoom(c.Tx, head), s.admits(c.Tx, head, Prompt{})) != nil: // the mail stays
	case !admission.Spend(c.Tx, "wake "+head.ID, 1, project.Guard(c.Tx, head.Project).WakesPerMinute):
		MarkLooping(c, head, "wakes_per_minute")
	default:
		s.enqueue(c, head, Prompt{Summary: "Messages", wake: true})
		changed(c.Tx, head.Seq)
	}
}

// CancelWake withdraws a wake-up that has nothing left to carry.
func (s *Service) CancelWake(c *journal.Change, head Head) {
	if turn, found := queuedWake.Find(c.Tx, head.Seq); found {
		s.Abandon(c, turn)
	}
}

func (s *Service) composeWake(c *journal.Change, head Head, t turn) {
	for _, f := range s.followers {
		if f.Wakes != nil {
			prompt, hops := f.Wakes(c, head, t.seq)
			setPrompt.Exec(c.Tx, prompt, t.seq)
			RaiseHops(c.Tx, t.seq, hops)
		}
	}
}

// RaiseHops notes that a turn has read something which so many hops led to.
func RaiseHops(tx *store.Tx, turn int64, hops int) { raiseHops.Exec(tx, hops, turn) }

// MarkLooping holds a Session's mail until a person has looked. limit names the guard that was reached.
func MarkLooping(c *journal.Change, head Head, limit string) {
	if !head.Looping {
		setLooping.Exec(c.Tx, true, head.Seq)
		c.Emit("session.looping", head.ID, limit)
		changed(c.Tx, head.Seq)
	}
}

// SeenBy ends a loop's hold if the caller is a person. Notify then delivers the mail.
func SeenBy(tx *store.Tx, caller admission.Principal, head Head) Head {
	if caller.Role != op.Operator {
		return head
	}
	admission.Refill(tx, "wake "+head.ID)
	if head.Looping {
		setLooping.Exec(tx, false, head.Seq)
		refreshAttention.Exec(tx, head.Seq)
		return headBySeq.One(tx, head.Seq)
	}
	return head
}
