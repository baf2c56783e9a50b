package session

import (
	"slices"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	setAcked        = store.SQL(`UPDATE activations SET acked = ? WHERE session = ?`)
	setIdleSince    = store.SQL(`UPDATE activations SET idle_since = ? WHERE session = ?`)
	setThread       = store.SQL(`UPDATE sessions SET thread = ? WHERE seq = ?`)
	markSent        = store.SQL(`UPDATE turns SET sent = 1 WHERE seq = ?`)
	setReply        = store.SQL(`UPDATE turns SET reply = ? WHERE seq = ?`)
	setTurnUsage    = store.SQL(`UPDATE turns SET usage = ? WHERE seq = ?`)
	setSessionUsage = store.SQL(`UPDATE sessions SET usage = ? WHERE seq = ?`)
	sessionUsage    = store.Select(`SELECT usage FROM sessions WHERE seq = ?`, func(u *op.Usage) store.Columns {
		return store.Columns{store.JSON(u)}
	})
)

// Accept commits an executor's durable reports, each exactly once, and returns the number to acknowledge.
// An error means that the activation is stale or has broken the protocol, and nothing is kept.
func (s *Service) Accept(c *journal.Change, a Activation, reports []op.Report) (acked int64, err error) {
	head, orders, err := current(c.Tx, a)
	if err != nil {
		return 0, err
	}
	acked = orders.Acked
	for _, report := range reports {
		if report.Epoch == a.Epoch && report.Number <= acked {
			continue // sent again after a reattach
		}
		t, running := turnBySeq.Find(c.Tx, head.running)
		if report.Epoch != a.Epoch || report.Number != acked+1 || !running || t.ID != report.Turn || t.State != op.TurnRunning {
			return 0, op.Errorf(op.Conflict, "report %d of epoch %d is out of order, or is not about the running turn", report.Number, report.Epoch)
		}
		if err := s.apply(c, head, t, report); err != nil {
			return 0, err
		}
		acked++
	}
	setAcked.Exec(c.Tx, acked, head.Seq)
	return acked, nil
}

func (s *Service) apply(c *journal.Change, head Head, t turn, report op.Report) error {
	switch {
	case report.Sent:
		markSent.Exec(c.Tx, t.seq)
		if t.parking { // it was paused as the prompt left
			continueAfterPause(c.Tx, t)
		}
	case report.Thread != "":
		setThread.Exec(c.Tx, report.Thread, head.Seq)
	case report.Steered != "":
		deleteSteer.Exec(c.Tx, report.Steered, t.seq)
	case report.Asked != nil:
		s.ask(c, head, t, report)
	case report.Withdrawn != 0:
		s.withdraw(c, head, t, report)
	case report.Ended != nil && t.parking && !t.interrupt && !finishedAnyway(c.Tx, t, *report.Ended):
		s.park(c, head, t)
		s.changed(c, head.Seq)
	case report.Item != nil:
		if head.OnHold && report.Item.Kind.IsStep() {
			pause(c, head, t)
		}
		return s.addItem(c, head, t, report.Item)
	case report.Ended != nil:
		return s.finish(c, head, t, *report.Ended)
	}
	return nil
}

func (s *Service) addItem(c *journal.Change, head Head, t turn, item *op.Item) error {
	tx := c.Tx
	if item.Kind == op.PromptItem || !slices.Contains(item.Kind.Values(), string(item.Kind)) {
		return op.Errorf(op.Invalid, "an executor cannot report an item of kind %.40q", item.Kind)
	}
	s.mask(&item.Text, &item.Command, &item.Arguments)
	if item.Usage != nil {
		price(tx, head, t, item)
	}
	cursor := s.record(tx, head, t, op.Record{Item: item})
	if item.Kind == op.MessageItem {
		setReply.Exec(tx, cursor, t.seq)
	}
	if item.Usage != nil {
		setTurnUsage.Exec(tx, store.Encode(t.Usage.Plus(*item.Usage)), t.seq)
		setSessionUsage.Exec(tx, store.Encode(sessionUsage.One(tx, head.Seq).Plus(*item.Usage)), head.Seq)
	}
	for _, f := range s.followers {
		if f.Reported != nil {
			f.Reported(c, head, t.seq, *item)
		}
	}
	return nil
}

func (s *Service) finish(c *journal.Change, head Head, t turn, end op.TurnEnd) error {
	switch {
	case end.State == op.TurnCompleted || end.State == op.TurnInterrupted:
		end.Failure = nil
	case end.State == op.TurnFailed && end.Failure != nil:
		retire.Exec(c.Tx, head.Seq) // the next turn gets a fresh agent, with the Connection as it then stands
	case end.State == op.TurnUnknown:
		end.Failure = lost(head, end.Failure)
		retire.Exec(c.Tx, head.Seq)
	default:
		return op.Errorf(op.Invalid, "an executor cannot end a turn as %.40q like this", end.State)
	}
	if end.State == op.TurnFailed {
		s.fail(c, head, t, end.Failure)
	} else {
		s.end(c, head, t, end.State, end.Failure)
	}
	setIdleSince.Exec(c.Tx, c.Now.UnixMilli(), head.Seq)
	s.changed(c, head.Seq)
	return nil
}

// Note adds an item of the Node's own, such as the output of a setup, to an activation's running turn.
func (s *Service) Note(c *journal.Change, a Activation, item op.Item) error {
	head, _, err := current(c.Tx, a)
	if t, running := turnBySeq.Find(c.Tx, head.running); running {
		return s.addItem(c, head, t, &item)
	}
	return err
}

// Show passes a report that is not stored to the Session's viewers.
func (s *Service) Show(session string, report op.Report) {
	if report.Began != nil || report.Delta != nil {
		s.feed.publish(session, op.Record{Turn: report.Turn, Began: report.Began, Delta: report.Delta})
	}
}
