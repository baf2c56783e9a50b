package session

import (
	"cmp"
	"slices"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Kin is a Session's place among others.
type Kin struct {
	// Root is the top of its tree, and Depth how far below that it is. Being detached changes neither.
	Root        string
	Depth       int
	Children    op.ChildPolicy
	MaxChildren int
	// Hops is how many messages and prompts led to its last turn.
	Hops    int
	started int
}

const (
	ofParent = `WHERE parent = ? AND parent <> '' `
	working  = `state IN ('queued', 'running', 'parked', 'checking', 'merging')`
)

var (
	selectKin = store.Select(`
		SELECT root, depth, children, max_children, coalesce((SELECT hops FROM turns WHERE seq = last_turn), 0), started FROM sessions WHERE id = ?`,
		func(k *Kin) store.Columns {
			return store.Columns{&k.Root, &k.Depth, &k.Children, &k.MaxChildren, &k.Hops, &k.started}
		})
	openChildren    = store.Select(headRow+ofParent+`AND state IN ('idle', 'queued', 'running', 'parked', 'checking', 'merging')`, headColumns)
	workingChildren = store.Scalar[int](`SELECT count(*) FROM sessions ` + ofParent + `AND ` + working)
	middleChildren  = store.Scalar[string](`SELECT id FROM sessions INDEXED BY sessions_in_the_middle ` + ofParent + `AND role = 'orchestrator'`)
	addStarted      = store.SQL(`UPDATE sessions SET started = started + ? WHERE id = ?`)
	resetStarted    = store.SQL(`UPDATE sessions SET started = 0 WHERE id = (SELECT root FROM sessions WHERE seq = ?) AND started`)
	detachChildren  = store.SQL(`UPDATE sessions SET parent = '' ` + ofParent)
	setLeaving      = store.SQL(`UPDATE sessions SET leaving = ? WHERE seq = ?`)
	keepChildren    = store.SQL(`UPDATE sessions SET leaving = 0 ` + ofParent + `AND leaving`)
	isLeaving       = store.Scalar[bool](`SELECT leaving FROM sessions WHERE seq = ?`)
	homeOf          = store.Select(headRow+`WHERE project = ? AND home = ? AND home <> '' AND hold <> 'archived'`, headColumns)
)

// KinOf returns a Session's place.
func KinOf(tx *store.Tx, id string) Kin { return selectKin.One(tx, id) }

// HopsFrom is the count of what a caller sends now: one more than led to its turn, or zero from outside every Session.
func HopsFrom(tx *store.Tx, caller admission.Principal) int {
	if caller.Session() == "" {
		return 0
	}
	return KinOf(tx, caller.Session()).Hops + 1
}

func errGuard(code op.Code, flag, format string, args ...any) *op.Error {
	return op.Errorf(code, "the Project's guard allows "+format, args...).Next("do with less, or ask for `maia project guard --%s`", flag)
}

// AdmitStarts reserves Sessions for a caller under its Project's guard. atOnce of them count towards its rate.
func AdmitStarts(tx *store.Tx, caller admission.Principal, projectID string, all, atOnce int) error {
	if err := project.CheckOpen(tx, projectID, caller.Session() != ""); err != nil || caller.Role == op.Operator {
		return err
	}
	guard, root := project.Guard(tx, projectID), Kin{}
	if caller.Session() != "" {
		parent := KinOf(tx, caller.Session())
		if head := Get(tx, caller.Session()); head.Ended() || head.OnHold {
			return cmp.Or(head.checkNoHold(tx), head.errEnded())
		} else if parent.Depth >= guard.MaxDepth {
			return errGuard(op.Denied, "max-depth", "%d generations of children, and the caller's would be one more", guard.MaxDepth)
		}
		root = KinOf(tx, parent.Root)
		addStarted.Exec(tx, all, parent.Root)
	}
	switch {
	case root.started+all > guard.MaxDescendants:
		return errGuard(op.Denied, "max-descendants", "%d Sessions for one prompt from outside; %d have been started, and this asks for %d", guard.MaxDescendants, root.started, all)
	case !admission.Spend(tx, "start "+caller.Actor+" "+projectID, atOnce, guard.StartsPerMinute):
		return errGuard(op.Full, "starts-per-minute", "%d starts a minute", guard.StartsPerMinute)
	}
	return nil
}

// CheckRoom refuses to put more of a parent's children to work than it may have.
func CheckRoom(tx *store.Tx, parent string, more int) error {
	if parent == "" {
		return nil
	}
	most := project.Guard(tx, Get(tx, parent).Project).MaxChildren
	most = min(most, cmp.Or(KinOf(tx, parent).MaxChildren, most))
	if busy := workingChildren.One(tx, parent); busy+more > most {
		return op.Errorf(op.Full, "%d children may work at once; %d do, and this asks for %d", most, busy, more).Next("wait for some with `maia session wait`, or start fewer")
	}
	return nil
}

// SpendMessage counts one message or prompt of a Session's towards its rate.
func SpendMessage(tx *store.Tx, caller admission.Principal) error {
	if caller.Session() == "" {
		return nil
	}
	if rate := project.Guard(tx, caller.Project).MessagesPerMinute; !admission.Spend(tx, "send "+caller.Actor, 1, rate) {
		return errGuard(op.Full, "messages-per-minute", "a Session %d messages and prompts a minute", rate)
	}
	return nil
}

// admitPrompt applies the guards to a prompt from a parent.
func admitPrompt(tx *store.Tx, caller admission.Principal, child Head) error {
	if caller.Session() != "" && child.atRest() {
		return cmp.Or(CheckRoom(tx, caller.Session(), 1), SpendMessage(tx, caller))
	}
	return SpendMessage(tx, caller)
}

// Settled reports whether nothing more will happen in a Session, or below it, until someone acts.
func (h Head) Settled(tx *store.Tx) bool {
	return h.atRest() && (op.Role(h.Role) != op.Orchestrator || !descendantsWork(tx, h.ID))
}

func descendantsWork(tx *store.Tx, id string) bool {
	return workingChildren.One(tx, id) > 0 || slices.ContainsFunc(middleChildren.All(tx, id), func(child string) bool { return descendantsWork(tx, child) })
}

// endChildren applies the policy of a parent that has just been stopped or archived.
func (s *Service) endChildren(c *journal.Change, parent Head) {
	defer c.About(c.Subject())
	policy := KinOf(c.Tx, parent.ID).Children
	for _, child := range openChildren.All(c.Tx, parent.ID) {
		switch {
		case policy == op.DetachChildren:
			c.Emit("session.detached", child.ID, parent.ID)
		case policy == op.AwaitChildren && !child.Settled(c.Tx):
			setLeaving.Exec(c.Tx, true, child.Seq)
		default:
			s.stop(c, Get(c.Tx, child.ID))
		}
	}
	if policy == op.DetachChildren {
		detachChildren.Exec(c.Tx, parent.ID)
	}
}

// followChild stops one that was only being awaited, and tells whoever waits above it.
func (s *Service) followChild(c *journal.Change, child Head) Head {
	if child.Parent == "" {
		return child
	}
	if isLeaving.One(c.Tx, child.Seq) && child.Settled(c.Tx) {
		setLeaving.Exec(c.Tx, false, child.Seq)
		s.stop(c, child)
	}
	for above := Get(c.Tx, child.Parent); above.ID != ""; above = Get(c.Tx, above.Parent) {
		c.Wake(Changed(above.ID))
		if above.State == op.Idle && child.atRest() { // its check, or its Task, has waited for this
			s.Notify(c, above)
		}
	}
	return headBySeq.One(c.Tx, child.Seq)
}

// HomeOf returns an Agent's home Session in a Project, if it has one.
func HomeOf(tx *store.Tx, projectID, agentID string) (Head, bool) {
	return homeOf.Find(tx, projectID, agentID)
}
