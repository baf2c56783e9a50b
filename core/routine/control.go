package routine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Authorize refuses an agent what its Project's guard does not allow. It returns the grant that a change is made under.
func Authorize(tx *store.Tx, caller admission.Principal, projectID string, wanted op.RoutineAccess) (grant string, err error) {
	guard, levels := project.Guard(tx, projectID), wanted.Values()
	if caller.Role == op.Operator {
		return "", nil
	} else if slices.Index(levels, string(guard.Routines)) < slices.Index(levels, string(wanted)) {
		return "", op.Errorf(op.Denied, "the Project's guard does not let agents %s Routines", wanted).
			Next("ask the user to do it, or to allow it with `maia project guard --routines %s`", wanted)
	}
	return fmt.Sprintf("%s guard %d: %s Routines", projectID, guard.Revision, wanted), nil
}

func (r Routine) errOff() error {
	switch r.State {
	case op.RoutineProposed:
		return op.Errorf(op.Conflict, "the Routine %s is only proposed", r.Name).Next("admit it with `maia routine admit %s`", r.Name)
	case op.RoutineDisabled:
		return op.Errorf(op.Conflict, "the Routine %s is disabled", r.Name).Next("enable it with `maia routine revise %s`", r.Name)
	}
	return nil
}

// Pause skips a Routine's ticks from now on.
func Pause(c *journal.Change, caller admission.Principal, r Routine) (op.RoutineSummary, error) {
	if err := cmp.Or(r.errOff(), r.checkControl(c.Tx, caller)); err != nil {
		return op.RoutineSummary{}, err
	}
	r.flush(c)
	c.Emit("routine.paused", r.ID, "")
	return become(c, r, op.RoutinePaused).Summary(), nil
}

func (r Routine) checkControl(tx *store.Tx, caller admission.Principal) error {
	if caller.Session() != "" && !r.ReadOnly && session.WorkOf(tx, session.Get(tx, caller.Session())).ReadOnly {
		return op.Errorf(op.Denied, "the Routine %s changes files, and the caller is read-only", r.Name).Next("tell your user")
	}
	if r.State == op.RoutineLooping && caller.Role != op.Operator {
		return op.Errorf(op.Denied, "the Routine %s may be in a loop, which only a person ends", r.Name).Next("tell your user")
	}
	return nil
}

// Resume lets it fire again.
func Resume(c *journal.Change, caller admission.Principal, r Routine) (op.RoutineSummary, error) {
	if err := cmp.Or(r.errOff(), r.checkControl(c.Tx, caller)); err != nil || r.State == op.RoutineActive {
		c.About(r.ID)
		return r.Summary(), err
	}
	if caller.Role == op.Operator {
		forgetChain.Exec(c.Tx, r.seq)
	}
	c.Emit("routine.resumed", r.ID, "")
	return become(c, r, op.RoutineActive).Summary(), nil
}

// Disable turns it off.
func Disable(c *journal.Change, _ admission.Principal, r Routine) (op.RoutineSummary, error) {
	if r.State == op.RoutineProposed {
		return op.RoutineSummary{}, op.Errorf(op.Conflict, "the Routine %s is only proposed", r.Name).Next("drop it with `maia routine reject %s`", r.Name)
	}
	r.flush(c)
	c.Emit("routine.disabled", r.ID, "")
	return become(c, r, op.RoutineDisabled).Summary(), nil
}

// Reject drops an agent's proposal. A Routine that was only proposed is gone.
func Reject(c *journal.Change, _ admission.Principal, r Routine) (op.RoutineSummary, error) {
	if !r.Proposed {
		return op.RoutineSummary{}, op.Errorf(op.Conflict, "nothing is proposed for the Routine %s", r.Name).Next("see `maia routine list --attention`")
	}
	c.Emit("routine.rejected", r.ID, "")
	setProposal.Exec(c.Tx, nil, r.seq)
	if r.State == op.RoutineProposed {
		remove.Exec(c.Tx, r.seq)
	}
	r.Proposed = false
	return r.Summary(), nil
}

// Run records a tick by hand, also for a paused Routine.
func Run(c *journal.Change, caller admission.Principal, r Routine) (op.Fire, error) {
	if err := cmp.Or(r.errOff(), r.checkTakesWork(c.Tx), r.checkControl(c.Tx, caller), session.AdmitStarts(c.Tx, caller, r.ProjectID, 1, 1)); err != nil {
		return op.Fire{}, err
	} else if countOpen.One(c.Tx, r.seq) >= r.maxOpen() {
		return op.Fire{}, op.Errorf(op.Full, "the Routine has %d open ticks", r.maxOpen()).Next("see `maia routine fires %s`", r.Name)
	}
	fire := op.Fire{Trigger: op.ManualTrigger, At: c.Now, State: op.FirePending}
	if caller.Session() != "" {
		return r.recordEcho(c, fire, store.NewID("manual")), nil
	}
	return r.record(c, fire, store.NewID("manual"), 0), nil
}

// Propose keeps an agent's definition for a person to admit. Where agents manage Routines it takes effect, unless it
// would replace a person's.
func Propose(c *journal.Change, caller admission.Principal, projectID, name string, terms Terms) (op.Proposed, error) {
	if _, err := Authorize(c.Tx, caller, projectID, op.ProposeRoutines); err != nil {
		return op.Proposed{}, err
	}
	if session.SpendMessage(c.Tx, caller) != nil {
		return op.Proposed{}, op.Errorf(op.Full, "the caller has reached its rate of messages").Next("try again in a minute")
	}
	if caller.Session() != "" { // it gets no more than its author has
		author := session.WorkOf(c.Tx, session.Get(c.Tx, caller.Session()))
		terms.ReadOnly, terms.Connection, terms.Shell = author.ReadOnly, author.Connection, []string{"PATH=" + author.SearchPath}
	}
	old, known := Find(c.Tx, projectID, name)
	unconfirmed := slices.DeleteFunc(listAfter.All(c.Tx, 0, projectID, -1), func(r Routine) bool { return !r.ByAgent || r.State == op.RoutineDisabled })
	own := known && old.ByAgent && old.State == op.RoutineActive || !known && len(unconfirmed) < maxProposals
	if grant, err := Authorize(c.Tx, caller, projectID, op.ManageRoutines); err == nil && own {
		terms.ByAgent = true
		c.Under(grant)
		Save(c, projectID, name, terms)
		return op.Proposed{Active: true}, nil
	}
	if !old.Proposed && len(Proposals(c.Tx, projectID)) >= maxProposals {
		return op.Proposed{}, op.Errorf(op.Full, "the Project has %d proposals that wait", maxProposals).Next("ask the user to run `maia routine admit`")
	}
	r := ensure(c.Tx, projectID, name)
	setProposal.Exec(c.Tx, store.Encode(terms), r.seq)
	c.Emit("routine.proposed", r.ID, caller.Actor)
	return op.Proposed{}, nil
}

// Proposals returns the definitions that wait in a Project, by name.
func Proposals(tx *store.Tx, projectID string) map[string]op.RoutineDefinition {
	proposals := map[string]op.RoutineDefinition{}
	for _, r := range pressingAfter.All(tx, 0, cmp.Or(projectID, admission.NoProject), -1) {
		if r.Proposed {
			proposals[r.Name] = proposalOf.One(tx, r.seq).RoutineDefinition
		}
	}
	return proposals
}
