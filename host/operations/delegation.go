package operations

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// maxKinds bounds the different agents of one call, since each is checked against the machine.
const maxKinds = 32

// delegation is a Run with everything checked, and nothing made yet.
type delegation struct {
	job ledger.Job
	// kinds holds what each Task is an instance of.
	kinds []*creation
}

func (d delegation) start(c *journal.Change, caller admission.Principal, runs *ledger.Service) (op.Started, error) {
	origins := map[*creation]session.Origin{}
	for i, kind := range d.kinds {
		origin, known := origins[kind]
		if !known {
			var err error
			if origin, err = kind.register(c); err != nil {
				return op.Started{}, err
			}
			origins[kind] = origin
		}
		own := &d.job.Tasks[i].Origin
		origin.Aim.Wanted = own.Aim.Wanted.Under(origin.Aim.Wanted)
		origin.Prompt = own.Prompt
		if origin.Home == "" {
			origin.Title = own.Title
		}
		if own.Sources != nil {
			origin.Sources, origin.Base, origin.Target = own.Sources, own.Base, own.Target
		}
		*own = origin
	}
	return runs.Start(c, caller, d.job)
}

func (h handlers) registerDelegation(r *registry.Registry, runs *ledger.Service) {
	start := func(c *journal.Change, caller admission.Principal, d delegation) (op.Started, error) {
		return d.start(c, caller, runs)
	}
	r.Staged(op.SessionStart, registry.Stages[op.SessionStartInput, delegation, op.Started]{Prepare: h.prepareSessions, Apply: start})
	r.Staged(op.LedgerStart, registry.Stages[op.LedgerStartInput, delegation, op.RunRef]{
		Prepare: h.preparePlan,
		Apply: func(c *journal.Change, caller admission.Principal, d delegation) (op.RunRef, error) {
			started, err := start(c, caller, d)
			return op.RunRef{Run: started.Run}, err
		},
	})
}

func (h handlers) prepareSessions(ctx context.Context, caller admission.Principal, in op.SessionStartInput) (d delegation, err error) {
	assign := h.assigner(ctx, caller, op.SessionCreateInput{Project: in.Project, Base: in.Base, Surroundings: in.Surroundings}, &d)
	for i, wanted := range in.Sessions {
		origin, err := assign(ledger.Draft{Name: strconv.Itoa(i + 1)}, wanted.Title, wanted.Assignment)
		if err == nil && wanted.From != "" {
			err = h.startFrom(ctx, caller, wanted.From, d.kinds[i].project, origin)
		}
		if err != nil {
			return d, op.AsError(err).Within("Session %d", i+1)
		}
	}
	d.job.Title = d.job.Tasks[0].Origin.Title
	return d, nil
}

// startFrom gives a new Session the files of another: the caller's own, or those of one that it may read.
func (h handlers) startFrom(ctx context.Context, caller admission.Principal, ref string, within op.Project, origin *session.Origin) error {
	source, err := h.Store.Read(ctx, func(tx *store.Tx) (session.Work, error) {
		if ref == caller.Session() {
			return session.WorkOf(tx, session.Get(tx, ref)), nil
		}
		head, err := session.Target(tx, caller, op.SessionTarget{Session: ref})
		return session.WorkOf(tx, head), err
	})
	if err == nil && source.GitDir != within.GitDir {
		return op.Errorf(op.Invalid, "the Session %s is in another Project", source.Short()).Next("start from one of this Project's")
	}
	origin.Sources, origin.Base, origin.Target = []string{source.ID}, source.Base, source.Target
	return err
}

func (h handlers) preparePlan(ctx context.Context, caller admission.Principal, in op.LedgerStartInput) (d delegation, err error) {
	order, err := ledger.Order(in.Tasks)
	d.job = ledger.Job{Title: h.Mask.Apply(cmp.Or(in.Title, in.Tasks[0].Name)), Planned: true}
	assign := h.assigner(ctx, caller, op.SessionCreateInput{Project: in.Project, Base: in.Base, Surroundings: in.Surroundings}, &d)
	for _, place := range order {
		task := in.Tasks[place]
		draft := ledger.Draft{Name: task.Name, After: task.After, Retries: *cmp.Or(task.Retries, new(1))}
		if task.Person {
			draft.Patience = cmp.Or(op.Patience{Timeout: task.Expires}.Limit(), op.DefaultPatience)
		}
		if _, err := assign(draft, task.Name, task.Assignment); err != nil {
			return d, op.AsError(err).Within("the Task %q", task.Name)
		}
	}
	return d, err
}

// assigner returns a function that adds a Task to a delegation. Tasks that differ only in their words are checked once,
// and all start from one commit.
func (h handlers) assigner(ctx context.Context, caller admission.Principal, common op.SessionCreateInput, d *delegation) func(ledger.Draft, string, op.Assignment) (*session.Origin, error) {
	known := map[op.Assignment]*creation{}
	return func(draft ledger.Draft, title string, a op.Assignment) (*session.Origin, error) {
		draft.Origin.Prompt, draft.Origin.Aim.Wanted = h.Mask.Apply(a.Prompt), a.Aim
		draft.Origin.Title = cmp.Or(strings.TrimSpace(h.Mask.Apply(title)), session.Summarize(draft.Origin.Prompt))
		if draft.Patience > 0 { // it needs no agent, and only its Project
			within, err := h.identifyRef(ctx, caller, cmp.Or(common.Project, caller.Project))
			d.kinds, d.job.Tasks = append(d.kinds, &creation{project: within}), append(d.job.Tasks, draft)
			return nil, err
		}
		a.Prompt, a.Aim = "", op.Aim{}
		if known[a] == nil {
			kind, err := h.prepareKind(ctx, caller, common, a)
			if err != nil {
				return nil, err
			} else if len(known) == maxKinds {
				return nil, op.Errorf(op.TooLarge, "one call uses at most %d different agents and models", maxKinds).Next("use fewer")
			}
			for _, earlier := range known {
				kind.base = earlier.base
			}
			known[a] = &kind
		}
		d.kinds, d.job.Tasks = append(d.kinds, known[a]), append(d.job.Tasks, draft)
		return &d.job.Tasks[len(d.job.Tasks)-1].Origin, nil
	}
}

func (h handlers) prepareKind(ctx context.Context, caller admission.Principal, in op.SessionCreateInput, a op.Assignment) (kind creation, err error) {
	in.Agent, in.Executor, in.Connection, in.Model, in.Effort, in.ReadOnly = a.Agent, a.Executor, a.Connection, a.Model, a.Effort, a.ReadOnly
	in.Placement = a.Placement
	if a.Placement != "" && caller.Session() != "" {
		return kind, op.Errorf(op.Denied, "a child runs where its Agent or its parent does").Next("leave out placement")
	}
	if in.Project = cmp.Or(in.Project, caller.Project); in.Project == "" {
		return kind, op.Errorf(op.Invalid, "no Project is named").Next("give project")
	}
	var parent session.Work
	if caller.Session() != "" {
		parent, err = h.workOf(ctx, caller.Session())
		in.Shell, h.parentPlacement = []string{"PATH=" + parent.SearchPath}, cmp.Or(parent.Placement, op.LocalPlacement)
	}
	if err == nil {
		kind, err = h.prepareCreation(ctx, caller, in)
	}
	switch {
	case err != nil:
		return kind, err
	case kind.origin.Home != "" && caller.Role != op.Operator:
		return kind, op.Errorf(op.Invalid, "the Agent %s has one home Session, and no other", a.Agent).Next("message it by that name; if it has not begun, a person starts it with `maia run --agent %s`", a.Agent)
	case caller.Session() == "":
		return kind, nil
	}
	return kind, h.narrow(&kind, parent, in.Base == "")
}

// narrow gives a child no more than its parent has and, unless it names a base, the files that its parent began with.
func (h handlers) narrow(child *creation, parent session.Work, sameStart bool) error {
	child.origin.ReadOnly = child.origin.ReadOnly || parent.ReadOnly
	if sameStart {
		child.base = worktree.Base{Commit: parent.Base, DirtyTree: parent.DirtyTree, Target: parent.Target}
		child.origin.Inherited = parent.Inherited
	}
	first := child.accounts[0]
	manifest, err := h.Executors.Find(first.Executor)
	child.accounts = slices.DeleteFunc(child.accounts, func(account connection.Connection) bool {
		return manifest.Login != nil && manifest.Login.Exposed && account.Login != "" && account.ID != parent.Connection
	})
	if len(child.accounts) == 0 {
		return op.Errorf(op.Denied, "the commands of a Session on %s can read its login, which the caller cannot", first.Name).Next("choose another executor")
	}
	return err
}
