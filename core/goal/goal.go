// Package goal keeps a Session at work until the Node's own check passes, and then until its work has landed.
//
// Every step is a change of the Session's Pursuit, in the transaction of its cause. A check's verdict and the one
// continuation that follows from it commit together, so a crash repeats at most the check.
package goal

import (
	"cmp"
	"fmt"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// fruitlessLimit is how many turns in a row may change nothing.
const fruitlessLimit = 2

// Service runs the goals and the merge queue of one Node.
type Service struct{ sessions *session.Service }

// New makes goals follow their Sessions. It must come before the ledger and the mailboxes do, so that they never take
// a Session that is about to be checked for finished.
func New(sessions *session.Service) *Service {
	s := &Service{sessions}
	sessions.Follow(session.Follower{Aimed: aim, Queued: queued, Ends: ends, Changed: s.follow, Halted: halted, Purged: purge})
	return s
}

// Register serves the operations on goals.
func (s *Service) Register(r *registry.Registry) {
	r.Command(op.GoalSet, s.set)
	r.Command(op.GoalPause, s.pause)
	r.Query(op.GoalRead, func(tx *store.Tx, caller admission.Principal, _ op.None) (objective op.Objective, _ error) {
		if p := session.PursuitOf(tx, session.Get(tx, caller.Session())); p.Seeking() {
			objective = op.Objective{Check: p.Goal.Check, TurnsLeft: max(0, p.Goal.MaxTurns-p.Goal.Turns)}
		}
		return objective, nil
	})
}

func aim(c *journal.Change, head session.Head, a session.Aim) {
	if a.Wanted.Check == "" && !a.Merge {
		return
	}
	goal := op.Goal{Check: a.Wanted.Check, State: op.GoalActive, MaxTurns: cmp.Or(a.Wanted.MaxTurns, op.DefaultGoalTurns), Merge: a.Merge}
	order := session.MergeOrder{Shell: a.Shell, Authority: string(op.Operator)}
	session.Pursue(c.Tx, head, session.Pursuit{Goal: &goal, Merge: order, Stamp: session.PursuitOf(c.Tx, head).Stamp}, "")
	c.Emit("goal.set", head.ID, "")
}

func (s *Service) set(c *journal.Change, caller admission.Principal, in op.GoalSetInput) (op.Accepted, error) {
	head, err := session.Target(c.Tx, caller, in.SessionTarget)
	if err := cmp.Or(err, head.CheckTakesWork(c.Tx), project.CheckOpen(c.Tx, head.Project, false)); err != nil {
		return op.Accepted{}, err
	}
	if in.Check != "" {
		in.Aim = in.Under(op.Aim{Check: agent.Definition(c.Tx, session.WorkOf(c.Tx, head).Agent).Check})
	}
	if old := session.PursuitOf(c.Tx, head).Goal; old != nil {
		in.Check, in.MaxTurns, in.Merge = cmp.Or(in.Check, old.Check), cmp.Or(in.MaxTurns, old.MaxTurns), in.Merge || old.Merge
	}
	if in.Check == "" && !in.Merge {
		return op.Accepted{}, op.Errorf(op.Invalid, "a goal needs a check").Next("add --check COMMAND")
	} else if in.Merge && session.WorkOf(c.Tx, head).Target == "" {
		return op.Accepted{}, ErrNoTarget()
	}
	head = s.sessions.CancelContinuations(c, head)
	wanted := session.Aim{Wanted: in.Aim, Merge: in.Merge, Shell: in.Identity()}
	if in.Prompt != "" {
		return s.sessions.Send(c, head, session.Prompt{Text: in.Prompt, Aim: wanted})
	}
	head = s.sessions.Aim(c, head, wanted)
	p := session.PursuitOf(c.Tx, head)
	p.Begun, p.CheckOwed = head.Last() != 0 || !head.Turnless(), head.Last() != 0 && head.Turnless()
	return s.sessions.Notify(c, session.Pursue(c.Tx, head, p, "")).Accepted(), nil
}

func (s *Service) pause(c *journal.Change, caller admission.Principal, in op.SessionTarget) (op.Accepted, error) {
	head, err := session.Target(c.Tx, caller, in)
	if err == nil && !head.Pursues {
		err = op.Errorf(op.Conflict, "the Session has no active goal, and is not in the merge queue").Next("see `maia session show %s`", head.Short())
	}
	if err != nil {
		return op.Accepted{}, err
	}
	return s.sessions.Halt(c, head).Accepted(), nil
}

// abandon ends the goal and the landing at someone's word, so it asks for no attention.
func abandon(c *journal.Change, head session.Head, reason string) session.Head {
	p := session.PursuitOf(c.Tx, head)
	halt(c, head, &p, op.GoalPaused, reason)
	return session.Pursue(c.Tx, head, p, "")
}

// halt ends whatever is under way short of success, and returns the attention that this calls for.
func halt(c *journal.Change, head session.Head, p *session.Pursuit, state op.GoalState, reason string) (concern op.Attention) {
	p.CheckOwed, p.Unjudged = false, 0
	if p.Seeking() {
		p.Goal.State, p.Goal.Reason, concern = state, reason, op.MissedGoal
		c.Emit("goal."+string(state), head.ID, "")
	}
	if p.Merging() {
		p.Landing.State, p.Landing.Reason, concern = op.LandingBlocked, reason, op.CannotLand
		c.Emit("merge.needs_person", head.ID, "")
	}
	return concern
}

func halted(c *journal.Change, head session.Head) {
	if head.Pursues {
		abandon(c, head, "it was called off")
	}
}

// queued is for a turn that is not the Node's own continuation.
func queued(c *journal.Change, head session.Head, turn session.Outcome, byPerson bool) {
	if !head.Pursues || turn.Continues {
		return
	}
	switch p := session.PursuitOf(c.Tx, head); {
	case byPerson && p.Begun:
		abandon(c, head, "a person sent a turn of their own")
	case p.Merging():
		concern := halt(c, head, &p, op.GoalPaused, "it was given other work first")
		session.Pursue(c.Tx, head, p, concern)
	default: // the check comes after this turn too
		p.Begun, p.CheckOwed = true, false
		session.Pursue(c.Tx, head, p, "")
	}
}

func ends(c *journal.Change, head session.Head, turn session.Outcome) {
	p := session.PursuitOf(c.Tx, head)
	if !p.Seeking() && !p.Merging() {
		return
	}
	p.Unjudged = turn.Seq
	if turn.Wake && turn.StartedAt.IsZero() { // its mail was withdrawn
		p.Unjudged = head.Last()
	}
	if p.Seeking() && !turn.Free && !turn.Wake && !turn.StartedAt.IsZero() {
		p.Goal.Turns++
	}
	session.Pursue(c.Tx, head, p, "")
}

// follow judges the last turn, once the Session has no other and its children have finished.
func (s *Service) follow(c *journal.Change, head session.Head) {
	if !head.Pursues || !head.Turnless() {
		return
	}
	p := session.PursuitOf(c.Tx, head)
	if p.Unjudged == 0 {
		return
	}
	var concern op.Attention
	switch turn := session.OutcomeOf(c.Tx, p.Unjudged); {
	case turn.Failure != nil && turn.Failure.Reason == op.BudgetSpent:
		concern = halt(c, head, &p, op.GoalLimited, turn.Failure.Message)
	case turn.State != op.TurnCompleted:
		concern = halt(c, head, &p, op.GoalPaused, fmt.Sprintf("turn %d ended as %s", turn.Number, turn.State))
	case !head.Settled(c.Tx):
		return
	case p.Merging():
		p.Landing.State = op.LandingQueued
	case p.Goal.Check == "":
		meet(c, head, &p)
	default:
		p.CheckOwed = true
	}
	p.Unjudged = 0
	session.Pursue(c.Tx, head, p, concern)
}

func purge(tx *store.Tx, head session.Head) {
	if p := session.PursuitOf(tx, head); p.Stamp != 0 {
		session.Pursue(tx, head, session.Pursuit{Stamp: p.Stamp}, "")
	}
}
