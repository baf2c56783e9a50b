package session

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// simulation plays users, a host and executors in any order, against the real store.
type simulation struct {
	*fixture
	sessions []string
	sent     map[string]bool // the turns whose prompt has reached an agent
	items    map[string]int  // how many items each turn has reported
	final    map[string]op.TurnState
	history  [][]op.Report
	owners   []Activation
}

func TestSessionsKeepTheirPromisesInAnyOrderOfEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &simulation{fixture: newFixture(t, 2), sent: map[string]bool{}, items: map[string]int{}, final: map[string]op.TurnState{}}
		for range 3 {
			s.sessions = append(s.sessions, s.create("First"))
		}
		command := func(run func(*journal.Change, string) (op.Accepted, error)) func(*rapid.T) {
			return func(t *rapid.T) {
				id := s.pick(t)
				if err := s.write(func(c *journal.Change) error { _, err := run(c, id); return err }); !op.Is(err, op.Conflict) {
					s.check(err)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"send": command(func(c *journal.Change, id string) (op.Accepted, error) {
				return s.send(c, operator, op.SessionSendInput{SessionTarget: target(id), Prompt: "More"})
			}),
			"steer": command(func(c *journal.Change, id string) (op.Accepted, error) {
				return s.send(c, operator, op.SessionSendInput{SessionTarget: target(id), Prompt: "Also", Steer: true})
			}),
			"cancel": command(func(c *journal.Change, id string) (op.Accepted, error) {
				return s.cancel(c, operator, op.TurnRef{SessionTarget: target(id)})
			}),
			"interrupt": command(func(c *journal.Change, id string) (op.Accepted, error) {
				return s.interrupt(c, operator, op.TurnRef{SessionTarget: target(id)})
			}),
			"stop": command(func(c *journal.Change, id string) (op.Accepted, error) {
				s.stop(c, Get(c.Tx, id))
				return op.Accepted{}, nil
			}),
			"resume": command(func(c *journal.Change, id string) (op.Accepted, error) {
				return s.resume(c, operator, op.SessionResumeInput{SessionTarget: target(id)})
			}),
			"dispatch": func(*rapid.T) { s.dispatch() },
			"work":     func(t *rapid.T) { s.dispatch(); s.work(s.pick(t), rapid.Bool().Draw(t, "finish")) },
			"crash":    func(t *rapid.T) { s.crash(s.pick(t), rapid.Bool().Draw(t, "spool trusted")) },
			"ask":      func(t *rapid.T) { s.ask(s.pick(t), rapid.Bool().Draw(t, "question")) },
			"answer":   func(t *rapid.T) { s.answer(s.pick(t)) },
			"replay":   s.replay,
			"":         s.checkInvariants,
		})
		s.runToRest()
	})
}

func (s *simulation) pick(t *rapid.T) string {
	return s.sessions[rapid.IntRange(0, len(s.sessions)-1).Draw(t, "session")]
}

// work takes one step as the Session's executor.
func (s *simulation) work(id string, finish bool) {
	orders := s.orders(id)
	reports := []op.Report{message("working")}
	switch {
	case orders.Unload:
		s.crash(id, true)
		return
	case orders.Turn == "":
		return
	case orders.Handle == nil:
		if s.sent[orders.Turn] {
			s.t.Fatalf("%s was given to a second activation after it was sent", orders.Turn)
		}
		s.check(s.write(func(c *journal.Change) error { return Launched(c, orders.Activation, []byte("h"), id, "") }))
	}
	if !s.sent[orders.Turn] {
		s.sent[orders.Turn], reports = true, slices.Insert(reports, 0, op.Report{Sent: true})
	}
	if finish {
		reports = append(reports, completed())
	}
	s.items[orders.Turn]++
	s.history, s.owners = append(s.history, s.report(id, reports...)), append(s.owners, orders.Activation)
}

func (s *simulation) ask(id string, question bool) {
	s.dispatch()
	if s.work(id, false); s.orders(id).Turn != "" && !s.orders(id).Unload {
		s.report(id, op.Report{Asked: &op.Request{Text: "May I?", Question: question}})
	}
}

// answer declines what the Session asks. A parked turn then has a new prompt, which has not been sent.
func (s *simulation) answer(id string) {
	s.check(s.write(func(c *journal.Change) error {
		head := Get(c.Tx, id)
		for _, a := range waitingApprovals.All(c.Tx, head.Active()) {
			if t := turnBySeq.One(c.Tx, a.turn); t.parking {
				delete(s.sent, t.ID)
			}
			if _, err := s.reply(c, operator, op.ApprovalRef{Approval: a.ID}, op.Refused, ""); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (s *simulation) crash(id string, trusted bool) {
	if orders := s.orders(id); orders.Epoch != 0 {
		s.check(s.write(func(c *journal.Change) error {
			return s.Deactivate(c, orders.Activation, Exit{ReportsComplete: trusted, Retry: true})
		}))
	}
}

// replay sends old reports again. The invariants then show that they changed nothing.
func (s *simulation) replay(t *rapid.T) {
	if len(s.history) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(s.history)-1).Draw(t, "batch")
	stale := s.orders(s.owners[i].Session).Activation != s.owners[i]
	if err := s.accept(s.owners[i], s.history[i]); stale != (err != nil) {
		t.Fatalf("a replaced activation is %t, and the error is %v", stale, err)
	}
}

func (s *simulation) checkInvariants(t *rapid.T) {
	if load := read(s.fixture, Load); load.Live > s.capacity.Slots || load.Running > load.Live {
		t.Fatalf("load = %+v", load)
	}
	for _, id := range s.sessions {
		head := read(s.fixture, func(tx *store.Tx) Head { return Get(tx, id) })
		turns := read(s.fixture, func(tx *store.Tx) []turn { return listTurns.All(tx, head.Seq, store.Newest, "", 1000) })
		items, ends := map[string]int{}, map[string]int{}
		for _, record := range read(s.fixture, func(tx *store.Tx) []op.Record { return scope{head: head}.records(tx, 0, 1000).Items }) {
			if record.Ended != nil {
				ends[record.Turn]++
			} else if record.Item != nil && record.Item.Kind == op.MessageItem {
				items[record.Turn]++
			}
		}
		asked := read(s.fixture, func(tx *store.Tx) []approval { return approvalsOfSession.All(tx, head.Seq, 0, 1000) })
		waits := false
		for _, a := range asked {
			waits = waits || a.State == op.Waiting
			if a.State == op.Approved || a.State == op.Waiting && (a.turn != head.Active() || head.Ended()) {
				t.Fatalf("a request is %s in a Session that is %s", a.State, head.State)
			}
		}
		if needs := head.attention.attention(); waits != (needs == op.NeedsAnswer || needs == op.NeedsApproval) || head.parked != 0 && !waits {
			t.Fatalf("the Session is %s and needs %q, and a request waits: %t", head.State, needs, waits)
		}
		laterHasStarted := false
		for _, turn := range turns {
			if was, ended := s.final[turn.ID]; ended && was != turn.State {
				t.Fatalf("turn %d went from %s to %s", turn.Number, was, turn.State)
			} else if turn.State.Ended() {
				s.final[turn.ID] = turn.State
			}
			if laterHasStarted && !turn.State.Ended() {
				t.Fatalf("turn %d is %s, and a later one has started", turn.Number, turn.State)
			}
			laterHasStarted = laterHasStarted || !turn.StartedAt.IsZero()
			if items[turn.ID] != s.items[turn.ID] || ends[turn.ID] > 1 || turn.State.Ended() != (ends[turn.ID] == 1) {
				t.Fatalf("turn %d is %s with %d ends, and %d of %d items", turn.Number, turn.State, ends[turn.ID], items[turn.ID], s.items[turn.ID])
			}
		}
	}
}

// runToRest shows that no Session is stuck: with working executors, every one that is not stopped falls idle.
func (s *simulation) runToRest() {
	for range 200 {
		s.dispatch()
		busy := false
		for _, id := range s.sessions {
			s.answer(id)
			s.work(id, true)
			busy = busy || !read(s.fixture, func(tx *store.Tx) bool { return Get(tx, id).atRest() })
		}
		if !busy {
			return
		}
	}
	s.t.Fatalf("a Session never came to rest")
}
