package operations

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/cron"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/routine"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/extensions"
	"github.com/maiaos/maia/sdk/op"
)

// routineFolder is where a repository proposes its Routines, one to a file.
const routineFolder = ".maia/routines"

// Firings lists when a cron line fires. It needs no Node.
func Firings(line, zone string, after time.Time, count int) ([]time.Time, error) {
	schedule, err := cron.Parse(line, zone)
	if err != nil {
		return nil, err
	}
	return schedule.Upcoming(after, count), nil
}

// revision is new terms for some of one Project's Routines, by name.
type revision struct {
	project op.Project
	terms   map[string]routine.Terms
	// fresh refuses a name that is taken.
	fresh bool
}

type routineHandlers struct {
	handlers
	runs  *ledger.Service
	gates *extensions.Manager
}

func (h routineHandlers) register(r *registry.Registry, routines *routine.Service) {
	saveOne := func(c *journal.Change, _ admission.Principal, v revision) (op.RoutineSummary, error) {
		saved, err := v.save(c)
		if err != nil {
			return op.RoutineSummary{}, err
		}
		return saved.Items[0], nil
	}
	r.Staged(op.RoutineCreate, registry.Stages[op.RoutineInput, revision, op.RoutineSummary]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.RoutineInput) (revision, error) {
			v, err := h.planRevision(ctx, caller, in.Project, in.Surroundings, map[string]op.RoutineDefinition{in.Name: in.RoutineDefinition})
			v.fresh = true
			return v, err
		},
		Propose: proposeRevision, Apply: saveOne,
	})
	r.Staged(op.RoutineRevise, registry.Stages[op.RoutineReviseInput, revision, op.RoutineSummary]{Prepare: h.planRevise, Propose: proposeRevision, Apply: saveOne})
	r.Staged(op.RoutineAdmit, registry.Stages[op.RoutineAdmitInput, revision, op.Page[op.RoutineSummary]]{
		Prepare: h.planAdmission, Propose: proposeRevision,
		Apply: func(c *journal.Change, _ admission.Principal, v revision) (op.Page[op.RoutineSummary], error) {
			return v.save(c)
		},
	})
	h.registerProposal(r)
	r.SlowQuery(op.RoutineAwait, routines.Await)
	r.SlowQuery(op.RoutineList, func(ctx context.Context, caller admission.Principal, in op.RoutineListInput) (page op.Page[op.RoutineSummary], err error) {
		var only op.Project
		if in.Project != "" {
			if only, err = h.project(ctx, caller, in.Project); err != nil {
				return page, err
			}
		}
		return h.Store.Read(ctx, func(tx *store.Tx) (op.Page[op.RoutineSummary], error) { return routine.List(tx, caller, only.ID, in) })
	})
	r.SlowQuery(op.RoutineShow, func(ctx context.Context, caller admission.Principal, in op.RoutineRef) (op.Routine, error) {
		found, err := h.findRoutine(ctx, caller, in)
		if err != nil {
			return op.Routine{}, err
		}
		return h.Store.Read(ctx, func(tx *store.Tx) (op.Routine, error) { return found.Show(tx), nil })
	})
	r.SlowQuery(op.RoutineFires, func(ctx context.Context, caller admission.Principal, in op.RoutineFiresInput) (page op.Page[op.Fire], err error) {
		found, err := h.findRoutine(ctx, caller, in.RoutineRef)
		if err != nil {
			return page, err
		}
		return h.Store.Read(ctx, func(tx *store.Tx) (op.Page[op.Fire], error) { return found.Fires(tx, in.Paging) })
	})
	control(h, r, op.RoutineRun, routine.Run)
	control(h, r, op.RoutinePause, routine.Pause)
	control(h, r, op.RoutineResume, routine.Resume)
	control(h, r, op.RoutineReject, routine.Reject)
	control(h, r, op.RoutineDisable, routine.Disable)
}

// findRoutine looks first in the Project that the caller is in, if it is in one.
func (h routineHandlers) findRoutine(ctx context.Context, caller admission.Principal, ref op.RoutineRef) (routine.Routine, error) {
	here, err := h.project(ctx, caller, ref.Project)
	if err != nil && ref.Project != "" && !filepath.IsAbs(ref.Project) {
		return routine.Routine{}, err
	}
	return h.Store.Read(ctx, func(tx *store.Tx) (routine.Routine, error) { return routine.Resolve(tx, caller, here.ID, ref.Routine) })
}

func control[Out any](h routineHandlers, r *registry.Registry, o op.Op[op.RoutineRef, Out], apply func(*journal.Change, admission.Principal, routine.Routine) (Out, error)) {
	r.Staged(o, registry.Stages[op.RoutineRef, routine.Routine, Out]{
		Prepare: h.findRoutine,
		Apply: func(c *journal.Change, caller admission.Principal, found routine.Routine) (out Out, _ error) {
			grant, refused := routine.Authorize(c.Tx, caller, found.ProjectID, op.ManageRoutines)
			current, gone := routine.Resolve(c.Tx, caller, found.ProjectID, found.ID)
			if err := cmp.Or(gone, refused); err != nil {
				return out, err
			}
			c.Under(grant)
			return apply(c, caller, current)
		},
	})
}

func (h routineHandlers) registerProposal(r *registry.Registry) {
	type proposal struct {
		op.RoutineProposal
		terms routine.Terms
	}
	r.Staged(op.RoutinePropose, registry.Stages[op.RoutineProposal, proposal, op.Proposed]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.RoutineProposal) (proposal, error) {
			within, err := h.project(ctx, caller, cmp.Or(in.Project, caller.Project))
			d := op.RoutineDefinition{Cron: in.Cron, Timezone: in.Timezone, Prompt: h.Mask.Apply(in.Prompt)}
			in.Project = within.ID
			return proposal{in, routine.Terms{RoutineDefinition: d}}, cmp.Or(err, routine.Check(d))
		},
		Apply: func(c *journal.Change, caller admission.Principal, p proposal) (op.Proposed, error) {
			return routine.Propose(c, caller, p.Project, p.Name, p.terms)
		},
	})
}
