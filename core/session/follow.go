package session

import (
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Follower is a part of core whose state follows from a Session's, in the same transaction. Each field may be nil.
type Follower struct {
	// Changed brings it in line with the Session as that now stands. It may be called when nothing has changed.
	Changed func(*journal.Change, Head)
	// Due does what has fallen due, and returns when more will, or the zero time.
	Due func(*journal.Change) time.Time
	// Released says that a hold has ended.
	Released func(*journal.Change)
	// Purged removes the content that it holds of the Session.
	Purged func(*store.Tx, Head)
	// Heard says that a parent has been told, during its turn, how these Sessions or Runs stand.
	Heard func(c *journal.Change, parent Head, subjects []string)
	// Wakes returns the prompt of a wake-up that is about to start, and how many hops led to it.
	Wakes func(c *journal.Change, head Head, turn int64) (prompt string, hops int)
	// Aimed says what the Session is asked to reach, and Halted that someone has called that off.
	Aimed  func(*journal.Change, Head, Aim)
	Halted func(*journal.Change, Head)

	// The rest follow one turn. Admits may refuse it; a free one goes on with a turn that was cut.
	Admits func(tx *store.Tx, head Head, free bool) error
	Queued func(c *journal.Change, head Head, turn Outcome, byPerson bool)
	// Funds sets aside what it needs to start. Without that it waits, for what Lacks says, or fails with never.
	Funds func(*journal.Change, Head, Outcome) (funded bool, never *op.Failure)
	Lacks func(*store.Tx, Head, Outcome) string
	// Runs is called as it starts or stops running, with the turn as it was before. A parked turn does so more than once.
	Runs     func(c *journal.Change, head Head, turn Outcome, running bool)
	Reported func(c *journal.Change, head Head, turn int64, item op.Item)
	Ends     func(*journal.Change, Head, Outcome)
}

// Follow adds a follower, before the service is used. They run in the order that they were added.
func (s *Service) Follow(f Follower) { s.followers = append(s.followers, f) }

// changed brings a Session's row in line with its turns, and then runs the followers.
func (s *Service) changed(c *journal.Change, session int64) Head {
	return s.Notify(c, changed(c.Tx, session))
}

// Notify runs the followers on a Session, and returns it as they leave it.
func (s *Service) Notify(c *journal.Change, head Head) Head {
	defer c.About(c.Subject())
	for _, f := range s.followers {
		if f.Changed != nil {
			f.Changed(c, head)
			head = headBySeq.One(c.Tx, head.Seq)
		}
	}
	return s.followChild(c, head)
}

func (s *Service) runs(c *journal.Change, head Head, t turn, running bool) {
	for _, f := range s.followers {
		if f.Runs != nil {
			f.Runs(c, head, t.outcome(), running)
		}
	}
}

// Heard tells the followers what a Session has been told, so that they do not wake it to say so again.
func (s *Service) Heard(c *journal.Change, parent string, subjects []string) {
	for _, f := range s.followers {
		if f.Heard != nil {
			f.Heard(c, Get(c.Tx, parent), subjects)
		}
	}
}

// Outcome is how a turn stands, for a follower that waits on it.
type Outcome struct {
	op.Turn
	// Sent means that its prompt may have reached the agent.
	Sent bool
	Seq  int64
	// Wake means that mail started it, Continues that the Node did, and Free that it goes on with a turn that was cut.
	Wake, Continues, Free bool
}

// OutcomeOf returns the turn with this sequence number.
func OutcomeOf(tx *store.Tx, turn int64) Outcome { return turnBySeq.One(tx, turn).outcome() }

func (t turn) outcome() Outcome {
	return Outcome{t.Turn, t.sent, t.seq, t.wake, t.chain != t.seq, t.free}
}

// Assign queues a turn for a follower, and returns its sequence number.
func (s *Service) Assign(c *journal.Change, head Head, prompt Prompt) (turn int64, err error) {
	accepted, err := s.Send(c, head, prompt)
	return turnByID.One(c.Tx, accepted.Turn).seq, err
}

var setCause = store.SQL(`UPDATE turns SET failure = ? WHERE seq = ?`)

// CutShort interrupts the running turn for a reason, which it ends with unless it completes first.
func (s *Service) CutShort(c *journal.Change, head Head, cause *op.Failure) {
	head = headBySeq.One(c.Tx, head.Seq)
	if t, running := turnBySeq.Find(c.Tx, head.running); running && !t.interrupt {
		setCause.Exec(c.Tx, store.Encode(cause), t.seq)
		s.interruptCurrent(c, head)
		changed(c.Tx, head.Seq)
	}
}

// Abandon cancels a turn that is queued, and interrupts one that runs.
func (s *Service) Abandon(c *journal.Change, turn int64) {
	t := turnBySeq.One(c.Tx, turn)
	head := headBySeq.One(c.Tx, t.session)
	switch t.State {
	case op.TurnQueued:
		s.cancelQueued(c, head, t)
	case op.TurnRunning, op.TurnParked:
		s.interruptCurrent(c, head)
	default:
		return
	}
	s.changed(c, head.Seq)
}
