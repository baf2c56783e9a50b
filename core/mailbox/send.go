package mailbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// noticeBytes bounds what a notice quotes of a child.
const noticeBytes = 4 << 10

func (s *Service) send(c *journal.Change, caller admission.Principal, in op.MessageSendInput) (op.Sent, error) {
	to, err := session.ResolvePeer(c.Tx, caller, in.Session)
	if err != nil {
		return op.Sent{}, err
	} else if to.ID == caller.Actor {
		return op.Sent{}, op.Errorf(op.Invalid, "a Session does not message itself").Next("choose another from `maia session list`")
	}
	m := message{From: caller.Actor, Text: s.mask(in.Text), Hops: session.HopsFrom(c.Tx, caller)}
	answered, err := answeredBy(c.Tx, caller, to, in.ReplyTo)
	if err := cmp.Or(err, to.CheckTakesWork(c.Tx), project.CheckOpen(c.Tx, to.Project, caller.Session() != ""),
		checkRoom(c.Tx, to, len(m.Text)), session.SpendMessage(c.Tx, caller)); err != nil {
		return op.Sent{}, err
	}
	if to.Parent == caller.Actor && to.State == op.Idle { // this puts it to work
		if err := session.CheckRoom(c.Tx, to.Parent, 1); err != nil {
			return op.Sent{}, err
		}
	}
	m.ReplyTo, m.Thread = answered.ID, answered.Thread
	return s.post(c, session.SeenBy(c.Tx, caller, to), m), nil
}

// answeredBy finds the message that a new one replies to: the named one, or else the recipient's last that the sender has in hand.
func answeredBy(tx *store.Tx, caller admission.Principal, to session.Head, named string) (answered message, err error) {
	if named != "" {
		return resolve(tx, caller, named)
	}
	if caller.Session() != "" {
		for _, m := range openOf.All(tx, session.Get(tx, caller.Session()).Seq) {
			if m.From == to.ID && m.State != op.MessageWaiting {
				answered = m
			}
		}
	}
	return answered, nil
}

func checkRoom(tx *store.Tx, to session.Head, bytes int) error {
	open := openOf.All(tx, to.Seq)
	for _, m := range open {
		bytes += m.bytes
	}
	if len(open) >= op.MaxInboxMessages || bytes > op.MaxInboxBytes {
		return op.Errorf(op.Full, "the recipient's inbox is at its limit of %d messages or 1 MiB", op.MaxInboxMessages).Next("send it again once it has read some")
	}
	return nil
}

// post stores a message. One that ends too long a chain is kept, with all the recipient's mail, until a person has looked.
func (s *Service) post(c *journal.Change, to session.Head, m message) op.Sent {
	if m.Hops > project.Guard(c.Tx, to.Project).MaxHops {
		session.MarkLooping(c, to, "max_hops")
		m.Hops = 0 // that person starts a new chain
	}
	id := store.NewID("message")
	insert.Exec(c.Tx, id, to.Seq, to.ID, m.From, m.subject, cmp.Or(m.Thread, id), m.ReplyTo, m.Hops, c.Now.UnixMilli(), len(m.Text), m.Text)
	to = session.Get(c.Tx, to.ID)
	s.wakeIfDue(c, to)
	c.Emit("message.sent", to.ID, id)
	return op.Sent{ID: id, Held: session.Get(c.Tx, to.ID).Looping}
}

// Tell gives a parent the Node's own news of a child or a Run, in place of any that it has not read. No cap refuses it.
func (s *Service) Tell(c *journal.Change, parent, subject, text string, hops int) {
	to := session.Get(c.Tx, parent)
	if to.Ended() {
		return
	}
	for _, stale := range openOf.All(c.Tx, to.Seq) {
		if stale.subject == subject && stale.State == op.MessageWaiting {
			remove.Exec(c.Tx, stale.seq)
		}
	}
	s.post(c, to, message{From: fromNode, Text: text, Hops: hops, subject: subject})
}

func (s *Service) tellParent(c *journal.Change, child session.Head) {
	news, isNew := session.News(c.Tx, child, noticeBytes)
	if !isNew {
		return
	}
	text := fmt.Sprintf("Your child %s (%q) is %s.", child.ID, child.Title, news.State)
	if news.Question != "" {
		text = fmt.Sprintf("Your child %s (%q) asks the question %s, with the options %q.", child.ID, child.Title, news.Question, news.Options)
	}
	s.Tell(c, child.Parent, child.ID, strings.TrimSpace(text+"\n"+news.Text), session.KinOf(c.Tx, child.ID).Hops+1)
}

// heard binds the notices that a wait has made needless to the parent's turn, as if that turn had carried them.
func (s *Service) heard(c *journal.Change, parent session.Head, subjects []string) {
	for _, m := range openOf.All(c.Tx, parent.Seq) {
		if m.State == op.MessageWaiting && slices.Contains(subjects, m.subject) && parent.Active() != 0 {
			m.bind(c, op.MessageCarried, parent.Active())
		}
	}
}
