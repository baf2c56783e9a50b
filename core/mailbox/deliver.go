package mailbox

import (
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// batchBytes bounds the messages of one wake-up or one read, after the first.
	batchBytes = 32 << 10
	// claimLifetime is for a read between turns, which no turn's end can settle.
	claimLifetime = 30 * time.Second
	firstRetry    = 10 * time.Second
)

var (
	dueNow  = store.Select(rowWith(`''`)+`WHERE due_at > 0 AND due_at <= ?`, columns)
	nextDue = store.Moment(`SELECT min(due_at) FROM messages WHERE due_at > 0`)
	// recipientAfter steps through the inboxes that have open mail.
	recipientAfter = store.Select(rowWith(`''`)+`INDEXED BY messages_open WHERE inbox > ? AND closed_at = 0 ORDER BY inbox LIMIT 1`, columns)
)

// follow settles what an ended turn had, wakes the Session if more waits, and tells its parent if it has come to rest.
func (s *Service) follow(c *journal.Change, head session.Head) {
	open := openOf.All(c.Tx, head.Seq)
	for _, m := range open {
		if m.turn != 0 {
			m.settle(c, session.OutcomeOf(c.Tx, m.turn))
		} else if head.State == op.Archived {
			m.close(c, op.MessageDead)
		}
	}
	if open != nil || head.State == op.Queued {
		s.wakeIfDue(c, head)
		head = session.Get(c.Tx, head.ID)
	}
	s.tellParent(c, head)
}

func (m message) settle(c *journal.Change, turn session.Outcome) {
	switch {
	case !turn.State.Ended():
	case turn.State == op.TurnCompleted, turn.State == op.TurnInterrupted && turn.Sent:
		m.close(c, op.MessageDone)
	// It may have been acted on, or a person has turned it away. So only a person sends it again.
	case turn.State == op.TurnUnknown && m.subject == "", turn.State == op.TurnCancelled:
		m.close(c, op.MessageDead)
	default:
		m.retry(c)
	}
}

func (m message) retry(c *journal.Change) {
	if m.Attempts >= op.MaxDeliveries {
		m.close(c, op.MessageDead)
		return
	}
	m.State, m.turn, m.dueAt = op.MessageWaiting, 0, c.Now.Add(firstRetry<<(m.Attempts-1))
	m.save(c)
}

// deliverable returns the start of an inbox that a wake-up may carry: up to the first message that is not ready.
func deliverable(tx *store.Tx, head session.Head) (ready []message) {
	for m := range openOf.Each(tx, head.Seq) {
		if m.State != op.MessageWaiting || !m.dueAt.IsZero() {
			break
		}
		ready = append(ready, m)
	}
	return ready
}

// HasMail reports whether a Session is about to be woken.
func HasMail(tx *store.Tx, head session.Head) bool {
	return !head.Ended() && deliverable(tx, head) != nil
}

func (s *Service) wakeIfDue(c *journal.Change, head session.Head) {
	if deliverable(c.Tx, head) != nil {
		s.sessions.Wake(c, head)
	} else if head.State == op.Queued {
		s.sessions.CancelWake(c, head)
	}
}

// released delivers the mail that a hold has kept.
func (s *Service) released(c *journal.Change) {
	for m, found := recipientAfter.Find(c.Tx, 0); found; m, found = recipientAfter.Find(c.Tx, m.inbox) {
		s.sessions.Notify(c, session.Get(c.Tx, m.To))
	}
}

// due ends the claims and the pauses whose time is up.
func (s *Service) due(c *journal.Change) time.Time {
	next := nextDue.One(c.Tx)
	if next.IsZero() || next.After(c.Now) {
		return next
	}
	due := dueNow.All(c.Tx, c.Now.UnixMilli())
	for _, m := range due {
		m.dueAt = time.Time{}
		if m.State == op.MessageClaimed {
			m.retry(c)
		} else {
			m.save(c)
		}
	}
	for _, m := range due {
		s.wakeIfDue(c, session.Get(c.Tx, m.To))
	}
	return nextDue.One(c.Tx)
}

func (m message) bind(c *journal.Change, state op.MessageState, turn int64) {
	m.State, m.turn, m.dueAt, m.Attempts = state, turn, time.Time{}, m.Attempts+1
	if turn == 0 {
		m.dueAt = c.Now.Add(claimLifetime)
	}
	m.save(c)
}

// batch cuts messages to one delivery, and reads their texts.
func batch(tx *store.Tx, messages []message) []message {
	size := 0
	for i := range messages {
		if size += messages[i].bytes + 200; i > 0 && size > batchBytes {
			return messages[:i]
		}
		messages[i].Text = textOf.One(tx, messages[i].seq)
	}
	return messages
}

func carry(c *journal.Change, head session.Head, turn int64) (prompt string, hops int) {
	carried := batch(c.Tx, deliverable(c.Tx, head))
	for _, m := range carried {
		m.bind(c, op.MessageCarried, turn)
		hops = max(hops, m.Hops)
	}
	return frame(head, carried), hops
}

// claim acknowledges what the caller names, and returns all that is then unacknowledged, from the oldest. So a read
// whose answer was lost can be made again.
func (s *Service) claim(c *journal.Change, caller admission.Principal, in op.MessageClaimInput) (claimed op.Claimed, err error) {
	head := session.Get(c.Tx, caller.Session())
	var handled message
	if in.Ack != "" {
		if handled, err = resolve(c.Tx, caller, in.Ack); err != nil {
			return claimed, err
		}
	}
	var unread []message
	for _, m := range openOf.All(c.Tx, head.Seq) {
		if m.State != op.MessageWaiting && m.seq <= handled.seq && handled.inbox == head.Seq {
			m.close(c, op.MessageDone)
		} else if m.State == op.MessageClaimed || m.State == op.MessageWaiting && !head.Looping {
			unread = append(unread, m)
		}
	}
	read := batch(c.Tx, unread)
	for _, m := range read {
		if m.State == op.MessageWaiting || m.turn != head.Active() {
			m.bind(c, op.MessageClaimed, head.Active())
			session.RaiseHops(c.Tx, head.Last(), m.Hops)
		}
		claimed.Messages = append(claimed.Messages, m.Letter)
	}
	claimed.More = len(read) < len(unread)
	s.wakeIfDue(c, head)
	c.About(head.ID)
	return claimed, nil
}
