package a2a

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// outcome is how a task ended.
type outcome string

const (
	completed      outcome = "completed"
	cancelled      outcome = "cancelled"
	failed         outcome = "failed"
	budgetSpent    outcome = "budget_spent"
	checkFailed    outcome = "check_failed"
	outcomeUnknown outcome = "outcome_unknown"
)

// ending is kept as a label, because a task's end is final and a Session's is not: what the operator does with the
// Session afterwards is not the peer's to see.
type ending struct {
	outcome outcome
	// turn has the artifacts. It is 0 for a task that ended in the queue.
	turn int64
	at   time.Time
}

func (e ending) String() string { return fmt.Sprintf("%s.%d.%d", e.outcome, e.turn, e.at.UnixMilli()) }

// parseEnding returns nil for text that is not one.
func parseEnding(text string) *ending {
	var e ending
	var millis int64
	if _, err := fmt.Sscan(strings.ReplaceAll(text, ".", " "), &e.outcome, &e.turn, &millis); err != nil {
		return nil
	}
	e.at = time.UnixMilli(millis)
	return &e
}

func atWork(session op.Session) bool {
	switch session.State {
	case op.Idle:
		return session.Goal != nil && session.Goal.State == op.GoalActive
	case op.Stopped, op.Archived:
		return session.Turn != nil && session.Turn.State == op.TurnRunning
	}
	return true
}

// outcomeOf is for a Session that is no longer at work.
func outcomeOf(session op.Session) outcome {
	turn, goal := session.Turn, session.Goal
	held := session.State != op.Idle
	switch {
	case turn.Failure != nil && turn.Failure.Reason == op.BudgetSpent:
		return budgetSpent
	case turn.State == op.TurnUnknown:
		return outcomeUnknown
	case turn.State == op.TurnFailed && held && goesOn(turn.Failure):
		return cancelled
	case turn.State == op.TurnFailed:
		return failed
	case turn.State != op.TurnCompleted, held && op.Role(session.Role) == op.Orchestrator: // which may have been waiting for its children
		return cancelled
	case goal == nil || goal.State == op.GoalMet:
		return completed
	case held && goal.State != op.GoalLimited:
		return cancelled
	}
	return checkFailed
}

// goesOn is true of a failure after which the Node tries again, unless the Session is stopped.
func goesOn(failure *op.Failure) bool {
	return failure != nil && slices.Contains([]op.Reason{op.UsageLimit, op.RateLimited, op.Overloaded, op.Unreachable}, failure.Reason)
}
