// Package mailbox carries messages to Sessions, in order and at least once.
//
// A message goes waiting ► carried by a wake-up, or claimed by a read ► done. Both bind it to the recipient's turn, and
// that turn's end settles it, so a long turn is never given a message twice. After a failure it waits again, and the
// messages behind it wait too.
package mailbox

import (
	"cmp"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// fromNode is the sender of notices.
const fromNode = "maia"

// Service runs the mailboxes of one Node.
type Service struct {
	sessions *session.Service
	mask     func(string) string
}

// New makes the mailboxes follow their Sessions.
func New(sessions *session.Service, mask func(string) string) *Service {
	s := &Service{sessions, mask}
	sessions.Follow(session.Follower{Changed: s.follow, Due: s.due, Released: s.released, Purged: purge, Heard: s.heard, Wakes: carry})
	return s
}

type message struct {
	op.Message
	seq, inbox, turn int64
	// subject is the Session or the Run that a notice is about.
	subject string
	bytes   int
	dueAt   time.Time
}

func rowWith(text string) string {
	return `SELECT seq, inbox, turn, subject, bytes, due_at, id, sender, recipient, thread, reply_to, state, attempts, hops, at, ` + text + ` FROM messages `
}

func columns(m *message) store.Columns {
	return store.Columns{
		&m.seq, &m.inbox, &m.turn, &m.subject, &m.bytes, store.Time(&m.dueAt),
		&m.ID, &m.From, &m.To, &m.Thread, &m.ReplyTo, &m.State, &m.Attempts, &m.Hops, store.Time(&m.At), &m.Text,
	}
}

var (
	insert = store.SQL(`
		INSERT INTO messages (id, inbox, recipient, sender, subject, thread, reply_to, hops, at, bytes, text) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	update = store.SQL(`
		UPDATE messages SET state = ?1, turn = ?, attempts = ?, due_at = ?, closed_at = iif(?1 IN ('done', 'dead'), ?5, 0) WHERE seq = ?6`)
	remove    = store.SQL(`DELETE FROM messages WHERE seq = ?`)
	openOf    = store.Select(rowWith(`''`)+`INDEXED BY messages_open WHERE inbox = ? AND closed_at = 0 ORDER BY seq`, columns)
	textOf    = store.Scalar[string](`SELECT text FROM messages WHERE seq = ?`)
	byIDRange = store.Select(rowWith(`''`)+`WHERE id >= ?2 AND id < ?3 AND ?1 IN ('', sender, recipient) LIMIT 2`, columns)
	inboxOf   = store.Select(rowWith(`text`)+`WHERE inbox = ?1 AND seq < ?2 AND ?3 IN ('', state) ORDER BY seq DESC LIMIT ?4`, columns)
)

// Register serves the operations on messages.
func (s *Service) Register(r *registry.Registry) {
	r.Command(op.MessageSend, s.send)
	r.Staged(op.MessageClaim, registry.Stages[op.MessageClaimInput, op.MessageClaimInput, op.Claimed]{
		Prepare: registry.AsGiven[op.MessageClaimInput], Apply: s.claim, Quick: true,
		Kept: func(op.Claimed) op.Claimed { return op.Claimed{More: true} },
	})
	r.Query(op.MessageInbox, list)
	r.Command(op.MessageAck, func(c *journal.Change, caller admission.Principal, in op.MessageRef) (op.Sent, error) {
		return s.override(c, caller, in, op.MessageDone)
	})
	r.Command(op.MessageRetry, func(c *journal.Change, caller admission.Principal, in op.MessageRef) (op.Sent, error) {
		return s.override(c, caller, in, op.MessageWaiting)
	})
}

// resolve finds a message. Anyone but the operator knows only those that it sent or got.
func resolve(tx *store.Tx, caller admission.Principal, ref string) (message, error) {
	party := caller.Actor
	if caller.Role == op.Operator {
		party = ""
	}
	from, below := store.IDRange("message", ref)
	return store.Only(byIDRange.All(tx, party, from, below), "message", ref, "maia message inbox SESSION")
}

func (m message) save(c *journal.Change) {
	var due int64
	if !m.dueAt.IsZero() {
		due = m.dueAt.UnixMilli()
		c.Wake(session.Queue) // the dispatcher keeps the time
	}
	update.Exec(c.Tx, m.State, m.turn, m.Attempts, due, c.Now.UnixMilli(), m.seq)
}

func (m message) close(c *journal.Change, state op.MessageState) {
	m.State, m.dueAt = state, time.Time{}
	m.save(c)
	c.Emit("message."+string(state), m.To, m.ID)
}

func list(tx *store.Tx, caller admission.Principal, in op.MessageInboxInput) (page op.Page[op.Message], err error) {
	head, err := session.Resolve(tx, caller, in.Session)
	before, badCursor := store.Position(in.Paging, store.Newest)
	if err := cmp.Or(err, badCursor); err != nil {
		return page, err
	}
	rows := inboxOf.All(tx, head.Seq, before, in.State, store.Fetch(in.Paging))
	return store.PageOf(in.Paging, rows, func(m message) (op.Message, int64) { return m.Message, m.seq }), nil
}

// override is a person's word on a message: that it is done with, or that a dead one is to be tried again.
func (s *Service) override(c *journal.Change, caller admission.Principal, in op.MessageRef, to op.MessageState) (op.Sent, error) {
	m, err := resolve(c.Tx, caller, in.Message)
	switch {
	case err != nil:
		return op.Sent{}, err
	case to == op.MessageDone:
		m.close(c, to)
	case m.State != op.MessageDead:
		return op.Sent{}, op.Errorf(op.Conflict, "the message is %s, not dead", m.State).Next("see `maia message inbox %s`", op.ShortID(m.To))
	default:
		m.State, m.Attempts, m.turn = to, 0, 0
		m.save(c)
		c.Emit("message.retried", m.To, m.ID)
	}
	s.sessions.Notify(c, session.Get(c.Tx, m.To))
	return op.Sent{ID: m.ID}, nil
}
