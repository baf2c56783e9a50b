package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// statusBytes bounds the texts of one answer to a model.
const statusBytes = 24 << 10

var (
	setReported = store.SQL(`UPDATE sessions SET reported = ? WHERE seq = ?`)
	reportedOf  = store.Scalar[string](`SELECT reported FROM sessions WHERE seq = ?`)
)

// Standing is how a Session stands, as its supervisor sees it.
type Standing struct {
	op.Status
	// Settled means that it has no work, and Blocked that its work waits for someone.
	Settled, Blocked bool
	// occasion is the turn or the question that made it so.
	occasion string
}

// StandingOf describes a Session, with its text cut to a size.
func StandingOf(tx *store.Tx, head Head, textBytes int) Standing {
	t := turnBySeq.One(tx, head.last)
	s := Standing{ID: head.ID, Title: head.Title, State: string(head.State), Text: t.Progress, Settled: head.Settled(tx)}
	waiting := waitingApprovals.All(tx, head.Active())
	switch question := slices.IndexFunc(waiting, func(a approval) bool { return a.Question }); {
	case question >= 0:
		a := waiting[question]
		s.State, s.Blocked, s.Text, s.Question, s.occasion = op.StatusNeedsAnswer, true, a.Text, a.ID, a.ID
		for _, option := range a.Options {
			s.Options = append(s.Options, Cut(option, textBytes/len(a.Options)))
		}
	case waiting != nil:
		s.State, s.Blocked, s.Text = op.StatusNeedsPerson, true, "It asks a person to approve: "+waiting[0].Text
	case head.OnHold && !s.Settled:
		s.State, s.Blocked, s.Text = op.StatusNeedsPerson, true, "It is on hold."
	case head.Looping:
		s.State, s.Blocked, s.Text = op.StatusNeedsPerson, true, "It is in a loop of messages."
	case s.Settled && t.State.Ended() && t.ID != "":
		s.Text, s.occasion = t.result(tx), t.ID
		if !head.Ended() {
			s.State = string(t.State)
		}
		if p := PursuitOf(tx, head); p.Turn == head.last && p.Stamp != 0 && !head.Ended() {
			s.notePursuit(p)
		}
	case head.atRest() && !s.Settled:
		s.State = string(op.Running) // its children do
	}
	s.Text = Cut(s.Text, textBytes)
	return s
}

func (t turn) result(tx *store.Tx) string {
	if t.Failure != nil {
		return string(t.Failure.Reason) + ": " + t.Failure.Message
	}
	return t.withReply(tx).Reply
}

var lastPrompted = store.Select(turnRow+`WHERE session = ? AND number > ? AND NOT wake AND started_at AND ended_at ORDER BY number DESC LIMIT 1`, turnColumns)

// ResultSince returns the reply or the failure of a turn, or of the last that was prompted after it. What the Session
// said to its mail since is no result.
func ResultSince(tx *store.Tx, seq int64, textBytes int) string {
	t := turnBySeq.One(tx, seq)
	if later, found := lastPrompted.Find(tx, t.session, t.Number); found {
		t = later
	}
	return Cut(t.result(tx), textBytes)
}

// notePursuit puts what became of the goal, or of the merge, before the last turn's own words.
func (s *Standing) notePursuit(p Pursuit) {
	switch shortfall := op.Shortfall(s.ID, p.Goal, p.Landing); {
	case shortfall != nil && p.Landing != nil:
		s.State, s.Text = op.StatusNeedsPerson, shortfall.Message+"\n"+s.Text
	case shortfall != nil:
		s.State, s.Text = op.StatusGoalMissed, shortfall.Message+"\n"+s.Text
	case p.Landing != nil:
		s.Text = "Its work has landed on " + p.Landing.Into + ".\n" + s.Text
	}
}

// Cut bounds a text, and says so where it does.
func Cut(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "… [cut]"
}

// News returns what a child's parent has not been told yet, if there is anything, and counts it as told.
func News(tx *store.Tx, child Head, textBytes int) (Standing, bool) {
	if child.Parent == "" || !child.atRest() && !child.Asks() {
		return Standing{}, false
	}
	s := StandingOf(tx, child, textBytes)
	if s.occasion == "" || s.occasion == reportedOf.One(tx, child.Seq) {
		return s, false
	}
	setReported.Exec(tx, s.occasion, child.Seq)
	return s, true
}

// Hush counts the end of a turn as told, for one that is reported another way.
func Hush(tx *store.Tx, head Head, turn string) { setReported.Exec(tx, turn, head.Seq) }

// Within bounds a wait. A model's has a limit even when it names none, since its client would cut it off.
func Within(ctx context.Context, caller admission.Principal, patience op.Patience) (context.Context, context.CancelFunc) {
	limit := patience.Limit()
	if caller.Role != op.Operator {
		limit = min(cmp.Or(limit, op.MaxToolWait), op.MaxToolWait)
	} else if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}

func (s *Service) await(ctx context.Context, caller admission.Principal, in op.SessionAwaitInput, send func(op.Awaited) error) error {
	ids, err := s.store.Read(ctx, func(tx *store.Tx) ([]string, error) { return awaited(tx, caller, in) })
	if err != nil {
		return err
	}
	bounded, cancel := Within(ctx, caller, in.Patience)
	defer cancel()
	defer s.Lend(ctx, caller)()
	topics := make([]store.Topic, len(ids))
	for i, id := range ids {
		topics[i] = Changed(id)
	}
	changed, unwatch := s.store.Watch(topics...)
	defer unwatch()
	var said string
	for {
		var over bool
		now, err := s.store.Read(ctx, func(tx *store.Tx) (now op.Awaited, _ error) {
			now, over = survey(tx, ids, in)
			return now, nil
		})
		if err != nil {
			return err
		}
		if now.TimedOut = !over && bounded.Err() != nil; over || now.TimedOut {
			return cmp.Or(send(now), s.noteHeard(ctx, caller, now))
		}
		if now.Summary != said {
			if said = now.Summary; send(op.Awaited{Summary: said}) != nil {
				return ctx.Err()
			}
		}
		select {
		case <-changed:
		case <-bounded.Done():
		}
	}
}

// noteHeard spares a parent the wake-up for what it has just been told, unless more has happened since.
func (s *Service) noteHeard(ctx context.Context, caller admission.Principal, told op.Awaited) error {
	if caller.Session() == "" {
		return nil
	}
	return journal.Write(ctx, s.store, func(c *journal.Change) error {
		var heard []string
		for _, status := range told.Sessions {
			if now := StandingOf(c.Tx, Get(c.Tx, status.ID), statusBytes/len(told.Sessions)); now.State == status.State && now.Text == status.Text {
				heard = append(heard, status.ID)
			}
		}
		s.Heard(c, caller.Session(), heard)
		return nil
	})
}

func awaited(tx *store.Tx, caller admission.Principal, in op.SessionAwaitInput) (ids []string, err error) {
	for _, ref := range in.Sessions {
		head, err := Resolve(tx, caller, ref)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, head.ID) {
			ids = append(ids, head.ID)
		}
	}
	if ids != nil {
		return ids, nil
	}
	children := openChildren.All(tx, caller.Session())
	// Those that work come first. When any will do, one that finished long ago must not.
	if busy := slices.DeleteFunc(slices.Clone(children), func(h Head) bool { return h.Settled(tx) }); len(busy) > 0 && (in.Any || len(children) > op.MaxAwaited) {
		children = busy
	}
	slices.SortFunc(children, func(a, b Head) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, child := range children[max(0, len(children)-op.MaxAwaited):] {
		ids = append(ids, child.ID)
	}
	if ids == nil {
		return nil, op.Errorf(op.Invalid, "there is no Session to wait for").Next("name some, from `maia session list`")
	}
	return ids, nil
}

// survey also says whether the wait is over. A question ends it at once, since its asker can do nothing meanwhile.
func survey(tx *store.Tx, ids []string, in op.SessionAwaitInput) (now op.Awaited, over bool) {
	var settled, blocked int
	var progress string
	for _, id := range ids {
		s := StandingOf(tx, Get(tx, id), statusBytes/len(ids))
		now.Sessions = append(now.Sessions, s.Status)
		switch {
		case s.Blocked && !in.Patient:
			blocked, over = blocked+1, over || s.Question != ""
		case s.Settled && !s.Blocked:
			settled++
		case s.Text != "" && !s.Blocked:
			progress = "; " + s.Title + ": " + s.Text
		}
	}
	now.Summary = fmt.Sprintf("%d of %d finished", settled, len(ids))
	if blocked > 0 {
		now.Summary += fmt.Sprintf(", %d waiting for someone", blocked)
	}
	now.Summary += progress
	return now, over || settled+blocked == len(ids) || in.Any && settled+blocked > 0
}
