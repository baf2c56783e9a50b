package session

import (
	"fmt"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// A turn that only waits for answers counts as idle, so the dispatcher may unload its activation. The turn is then
// parked. Its last answer puts it back at the head of its Session's queue, with the answers as its prompt.

var (
	markParking     = store.SQL(`UPDATE turns SET parking = 1 WHERE seq = ?`)
	markParked      = store.SQL(`UPDATE turns SET state = 'parked' WHERE seq = ?`)
	markContinuing  = store.SQL(`UPDATE turns SET state = 'queued', class = 1, parking = 0, sent = 0, stalled = 0, snapshot = NULL WHERE seq = ?`)
	resetAnswers    = store.SQL(`UPDATE prompts SET continuation = '' WHERE turn = ?`)
	appendToAnswers = store.SQL(`UPDATE prompts SET continuation = continuation || ? WHERE turn = ?`)
)

func beginParking(tx *store.Tx, turn int64) {
	markParking.Exec(tx, turn)
	resetAnswers.Exec(tx, turn)
}

const afterPause = "You were paused, and may now go on. A command that you had just begun may have been cut short. Go on with your task.\n\n"

var wasPaused = store.Scalar[bool](`SELECT continuation = ? FROM prompts WHERE turn = ?`)

// pause parks a running turn at the Node's own wish. One whose prompt has not left goes on with that prompt.
func pause(c *journal.Change, head Head, t turn) {
	if t.parking || t.interrupt {
		return
	}
	markParking.Exec(c.Tx, t.seq)
	if t.sent {
		continueAfterPause(c.Tx, t)
	}
	markUnloading.Exec(c.Tx, head.Seq)
	c.Wake(Changed(head.ID))
}

func continueAfterPause(tx *store.Tx, t turn) {
	resetAnswers.Exec(tx, t.seq)
	appendToAnswers.Exec(tx, afterPause, t.seq)
}

// finishedAnyway is true of a turn that completed before its pause took effect, and so has nothing to go on with.
func finishedAnyway(tx *store.Tx, t turn, end op.TurnEnd) bool {
	return end.State == op.TurnCompleted && wasPaused.One(tx, afterPause, t.seq)
}

// park is for a turn whose agent has let go of it.
func (s *Service) park(c *journal.Change, head Head, t turn) {
	for _, a := range waitingApprovals.All(c.Tx, t.seq) {
		if !a.Question { // made in the last moment, by an agent that is gone
			s.deny(c, a, "withdrawn")
		}
	}
	s.runs(c, head, t, false)
	markParked.Exec(c.Tx, t.seq)
	c.Emit("turn.parked", head.ID, t.ID)
	continueIfAnswered(c.Tx, t.seq)
}

// keepAnswer saves an answer that no agent is there to hear.
func keepAnswer(tx *store.Tx, t turn, a approval) {
	reply := "The user answered: " + a.Answer
	if a.State != op.Answered {
		reply = "The user declined to answer."
	}
	appendToAnswers.Exec(tx, fmt.Sprintf("You were paused while you waited, after asking: %s\nGo on with your task. %s\n\n", a.Text, reply), t.seq)
	if t.State == op.TurnParked {
		continueIfAnswered(tx, t.seq)
	}
}

func continueIfAnswered(tx *store.Tx, turn int64) {
	if _, waiting := waitingApprovals.Find(tx, turn); !waiting {
		markContinuing.Exec(tx, turn)
	}
}
