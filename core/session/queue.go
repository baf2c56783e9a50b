package session

import (
	"cmp"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const isWaiting = `(next_turn OR phase <> '' OR unplaced <> '')`

var (
	queueAfter = store.Select(viewFields+`FROM sessions s INDEXED BY sessions_waiting`+viewJoins+`
		WHERE `+isWaiting+` AND s.seq > ? ORDER BY s.seq LIMIT ?`, viewColumns)
	phaseSince  = store.Moment(`SELECT phase_since FROM sessions WHERE seq = ?`)
	queueLength = store.Scalar[int](`SELECT turns FROM queue_lengths WHERE project = ?`)
	anyWorking  = store.Select(headRow+`WHERE project = ? AND `+working+` LIMIT 1`, headColumns)
)

func (s *Service) listQueue(tx *store.Tx, _ admission.Principal, in op.Paging) (op.Page[op.QueueEntry], error) {
	after, err := store.Position(in, 0)
	return store.PageOf(in, queueAfter.All(tx, after, store.Fetch(in)), func(v view) (op.QueueEntry, int64) {
		head, shown := headBySeq.One(tx, v.seq), s.present(tx, v)
		e := op.QueueEntry{Session: v.ID, Title: v.Title, Project: v.Project, Turns: v.Queued, WaitsFor: cmp.Or(shown.Waiting, s.waitsFor(tx, head))}
		if v.Waiting != "" {
			e.Work, e.Since = "worker", turnBySeq.One(tx, head.running).StartedAt
		} else if t, queued := turnBySeq.Find(tx, head.next); queued {
			e.Work, e.Class, e.Since = "turn", t.class.String(), t.QueuedAt
		} else {
			e.Work, e.Since = map[op.SessionState]string{op.Checking: "check", op.InMergeQueue: "merge"}[head.Phase], phaseSince.One(tx, v.seq)
		}
		return e, v.seq
	}), err
}

// waitsFor says what keeps a Session's next turn, check or merge from being done.
func (s *Service) waitsFor(tx *store.Tx, head Head) string {
	switch {
	case head.OnHold:
		return "the end of a hold"
	case head.Busy == string(op.Checking):
		return "its check, which is running"
	case head.Busy == string(op.InMergeQueue):
		return "its merge, which is under way"
	case head.next == 0 && head.Phase == op.Checking:
		return "a free slot for checks"
	case head.next == 0:
		return "the merges ahead of it"
	case head.Ended():
		return "`maia session resume`"
	case head.Active() != 0:
		return "the turn before it"
	case head.Busy != "":
		return head.Busy
	}
	t, account := turnBySeq.One(tx, head.next), connection.StandingOf(tx, connectionOf.One(tx, head.Seq))
	switch {
	case account.State == op.AccountSignedOut:
		return "a sign-in: `" + account.Fix + "`"
	case account.State == op.AccountLimited:
		return "the usage limit of " + account.Name + " to reset, at " + account.Until.Local().Format(time.DateTime)
	case !t.dueAt.IsZero():
		return "another try, at " + t.dueAt.Local().Format(time.TimeOnly)
	}
	for _, f := range s.followers {
		if f.Lacks != nil {
			if lack := f.Lacks(tx, head, t.outcome()); lack != "" {
				return lack
			}
		}
	}
	if roomOn(tx, account) <= 0 {
		return "a free slot of the Connection " + account.Name
	}
	return "a free slot"
}

// admits refuses a turn that a follower has no room for.
func (s *Service) admits(tx *store.Tx, head Head, prompt Prompt) error {
	for _, f := range s.followers {
		if f.Admits != nil {
			if err := f.Admits(tx, head, prompt.free); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkQueueRoom(tx *store.Tx, head Head) error {
	if queueLength.One(tx, head.Project) >= op.MaxQueuedPerProject {
		return op.Errorf(op.Full, "the Project has reached the limit of %d queued turns", op.MaxQueuedPerProject).Next("see `maia queue`, and try again when some have run")
	}
	return project.CheckOpen(tx, head.Project, true)
}

// CheckIdle refuses a Project that has work under way.
func CheckIdle(tx *store.Tx, p op.Project) error {
	if head, found := anyWorking.Find(tx, p.ID); found {
		return op.Errorf(op.Conflict, "the Project's Session %s is %s", head.Short(), head.State).
			Next("run `maia project drain %s` and wait, or `maia session stop %s`", p.Name, head.Short())
	}
	return nil
}
