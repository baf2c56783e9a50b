package goal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/sdk/op"
)

// ErrNoTarget refuses a merge to come for a Session that has no branch to go to.
func ErrNoTarget() error {
	return op.Errorf(op.Invalid, "the work does not start from a branch, so it has none to be merged into").Next("start from one with --base BRANCH, or leave out --merge")
}

// Enqueue puts a Session that is at rest at the back of a branch's merge queue.
func (s *Service) Enqueue(c *journal.Change, head session.Head, into string, order session.MergeOrder) error {
	if err := cmp.Or(head.CheckQuiet(), head.CheckOpen(), project.CheckOpen(c.Tx, head.Project, true), session.CheckNoHold(c.Tx, head.Project, "", head.ID)); err != nil {
		return op.AsError(err).Within("Session %s", head.Short())
	}
	p := session.PursuitOf(c.Tx, head)
	halt(c, head, &p, op.GoalPaused, "it was merged first")
	p.Merge, p.Landing, p.Begun = order, &op.Landing{Into: into, State: op.LandingQueued}, true
	session.Pursue(c.Tx, head, p, "")
	c.Emit("merge.queued", head.ID, "")
	return nil
}

// Setback is why the merge queue could not land a Session's work.
type Setback struct {
	// Conflicts are the files in its worktree that have markers, and Check is a run on the merged result that failed.
	// Its agent can mend either.
	Conflicts []string
	Check     *op.CheckRun
	// Obstacle is anything else, which only a person can.
	Obstacle string
}

// Return gives work that did not land back to its agent or, when that has had its chances, to a person.
func (s *Service) Return(c *journal.Change, id string, stamp int64, setback Setback) {
	s.conclude(c, id, stamp, func(head session.Head, p *session.Pursuit) (next prompt, concern op.Attention) {
		into, reason := p.Landing.Into, setback.Obstacle
		if setback.Check != nil {
			run := s.sessions.RecordCheck(c, head, *setback.Check)
			reason = cmp.Or(reason, "the check fails on the merged result")
			next = prompt{"The merged result failed its check", fmt.Sprintf(
				"Your worktree now has all of %s, and with that the check fails. Fix the cause, keeping what both sides meant. Maia then merges your work.\n\n%s", into, describe(run))}
		} else if setback.Conflicts != nil {
			files := session.Cut(strings.Join(setback.Conflicts, "\n"), op.MaxCheckOutputBytes)
			reason = fmt.Sprintf("it conflicts with %s in %.200s", into, strings.Join(setback.Conflicts, ", "))
			next = prompt{"The merge has conflicts", fmt.Sprintf(
				"Your worktree now has all of %s, which conflicts with your work. Resolve these files, keeping what both sides meant, and leave no conflict markers. Maia then merges your work.\n%s",
				into, op.WithMargin(files))}
		}
		if setback.Obstacle != "" || p.Landing.Returns >= op.MaxReturns {
			return prompt{}, halt(c, head, p, op.GoalPaused, reason)
		}
		p.Landing.State, p.Landing.Reason, p.Landing.Returns = op.LandingFixing, reason, p.Landing.Returns+1
		c.Emit("merge.returned", head.ID, "")
		return next, ""
	})
}

// Landed notes that a branch has all of a Session's work, through the queue or not. commit is empty if it had already.
func (s *Service) Landed(c *journal.Change, id, into, commit string) {
	head := session.Get(c.Tx, id)
	if commit != "" {
		session.RecordMerge(c, head, commit)
	}
	if p := session.PursuitOf(c.Tx, head); p.Landing != nil && p.Landing.State != op.LandingDone {
		p.Landing.Into, p.Landing.State, p.Landing.Reason, p.Landing.Commit = into, op.LandingDone, "", commit
		c.Emit("merge.landed", id, commit)
		s.sessions.Notify(c, session.Pursue(c.Tx, head, p, ""))
	}
}

// RecordMerge is Landed, for a merge that moved its branch.
func (s *Service) RecordMerge(c *journal.Change, head session.Head, merged op.Merged) {
	if merged.Landed {
		s.Landed(c, head.ID, merged.Into, merged.Commit)
	}
}
