package operations

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/goal"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// creation is a new Session with everything checked, and nothing made yet.
type creation struct {
	origin  session.Origin
	project op.Project
	base    worktree.Base
	// accounts are those to choose among, and renewed those of them that have been signed in again.
	accounts []connection.Connection
	renewed  []string
	// asked is the input as it came.
	asked op.SessionCreateInput
	// notices holds what a person should hear of the Project's configuration.
	notices op.Created
}

func (h handlers) registerCreate(r *registry.Registry) {
	r.Staged(op.SessionCreate, registry.Stages[op.SessionCreateInput, creation, op.Created]{Prepare: h.prepareCreation, Apply: h.create})
	r.Staged(op.BlobPut, registry.Stages[op.BlobPutInput, op.Blob, op.Blob]{
		Prepare: func(_ context.Context, _ admission.Principal, in op.BlobPutInput) (op.Blob, error) {
			return h.PutBlob(in.Data)
		},
		Apply: func(c *journal.Change, _ admission.Principal, blob op.Blob) (op.Blob, error) {
			session.AddBlob(c, blob)
			return blob, nil
		},
	})
}

func (h handlers) prepareCreation(ctx context.Context, caller admission.Principal, in op.SessionCreateInput) (n creation, err error) {
	containment := op.Sandboxed
	if in.HostAuthority {
		containment = op.Uncontained
		if !caller.MayGoUncontained() {
			return n, session.ErrOperatorOnly()
		}
		if err := h.CheckHostAuthority(); err != nil {
			return n, err
		}
	}
	if in.IncludeDirty && caller.Role == op.ExtensionRole {
		return n, op.Errorf(op.Denied, "an extension is not shown the checkout's uncommitted changes").Next("leave out include_dirty")
	}
	if in.Role != "" && caller.Role != op.Operator {
		return n, op.Errorf(op.Denied, "only the operator gives a role").Next("start an Agent that has it, from `maia agent list`")
	}
	if in.Merge && caller.Role != op.Operator {
		return n, op.Errorf(op.Denied, "only the operator has work merged unseen").Next("leave out merge")
	}
	n.asked = in
	if err := h.applyAgent(ctx, &in, &n.origin); err != nil {
		return n, err
	}
	in.Prompt, in.Title = h.Mask.Apply(in.Prompt), h.Mask.Apply(in.Title) // before a branch is named after them
	o := &n.origin
	o.Title, o.Prompt, o.Attachments, o.Labels = cmp.Or(strings.TrimSpace(in.Title), session.Summarize(in.Prompt)), in.Prompt, in.Attachments, in.Label
	o.Model, o.Effort, o.ReadOnly, o.Containment, o.SearchPath = in.Model, in.Effort, in.ReadOnly, containment, in.Lookup("PATH")
	o.Aim = session.Aim{Wanted: in.Aim, Merge: in.Merge}
	if in.Merge {
		o.Aim.Shell = in.Identity()
	}
	if h.unwatched {
		err = h.placeUnwatched(ctx, caller, in, &n)
	} else {
		err = h.place(ctx, caller, in, &n)
	}
	return n, err
}

// place fills in the Project, the base and the account.
func (h handlers) place(ctx context.Context, caller admission.Principal, in op.SessionCreateInput, n *creation) error {
	checkout, err := h.checkout(ctx, caller, in.Project)
	if err != nil {
		return err
	}
	if n.project, err = h.identify(ctx, checkout.Repo); err != nil {
		return err
	}
	var problems [3]error // in the order that a person should hear of them
	var checks sync.WaitGroup
	checks.Go(func() { n.origin.Branches, problems[1] = checkout.Branches(ctx, session.BranchStem(n.origin.Title)) })
	checks.Go(func() { problems[2] = h.chooseAgent(ctx, in, n) })
	n.base, problems[0] = checkout.Base(ctx, in.Base, in.IncludeDirty)
	checks.Wait()
	if in.Merge && n.base.Target == "" {
		problems[0] = cmp.Or(problems[0], goal.ErrNoTarget())
	}
	return cmp.Or(problems[:]...)
}

// placeUnwatched is place for a Project that is registered.
func (h handlers) placeUnwatched(ctx context.Context, caller admission.Principal, in op.SessionCreateInput, n *creation) error {
	known, err := h.project(ctx, caller, in.Project)
	if err != nil {
		return err
	}
	n.project = op.Project{Path: known.Path, GitDir: known.GitDir}
	if n.base, err = (worktree.Repo{Root: known.Path, GitDir: known.GitDir}).Tip(ctx, in.Base); err != nil {
		return err
	}
	return h.chooseAgent(ctx, in, n)
}

// chooseAgent fills in an account whose executor can do what is asked, now.
func (h handlers) chooseAgent(ctx context.Context, in op.SessionCreateInput, n *creation) error {
	var id string
	admitted, err := h.Store.Read(ctx, func(tx *store.Tx) (string, error) {
		known, _ := project.At(tx, n.project.Path, n.project.GitDir)
		id = cmp.Or(known.ID, n.project.ID)
		return project.Config(tx, id), nil
	})
	config, parseErr := projectconfig.Parse(admitted)
	if err := cmp.Or(err, parseErr); err != nil {
		return err
	}
	if n.accounts, err = h.chooseAccounts(ctx, id, in, config.Executor); err != nil {
		return err
	}
	unplaceable := h.choosePlacement(ctx, id, in, n)
	agent, err := h.Executors.AgentOf(n.accounts[0])
	if err := cmp.Or(unplaceable, err); err != nil {
		return err
	}
	for capability, wanted := range map[op.Capability]bool{
		op.CanSetEffort: in.Effort != "", op.CanSeeImages: in.Attach != nil, op.CanRunUnconfined: in.HostAuthority,
	} {
		if err := h.Executors.Require(agent.Name, capability); wanted && err != nil {
			return err
		}
	}

	firstRun, err := h.Store.Read(ctx, func(tx *store.Tx) (bool, error) { return !session.HasAny(tx, id, agent.Name), nil })
	if err != nil {
		return err
	}
	if proposed, err := projectconfig.Read(n.project.Path); err != nil || proposed != admitted {
		n.notices.Config = op.ConfigUnadmitted
	} else if firstRun && admitted == "" && projectconfig.Recognize(n.project.Path) != nil {
		n.notices.Config = op.ConfigSuggested
	}
	if firstRun && !in.HostAuthority {
		n.notices.LeftOff = config.LeftOff(agent.Manifest, n.project.Path, machine.LoginFolder(agent.Manifest, in.Surroundings))
	}
	n.accounts, err = h.runnable(ctx, n.accounts, n.origin.SearchPath)
	for _, account := range n.accounts {
		if h.signedInSince(account) {
			n.renewed = append(n.renewed, account.ID)
		}
	}
	return err
}

// register adds the Project and the Connection if they are new, and returns the whole Origin.
func (n creation) register(c *journal.Change) (origin session.Origin, err error) {
	registered, err := addProject(c, n.project)
	if err != nil || n.accounts == nil { // a person's Task has none
		return session.Origin{Project: registered.ID}, err
	}
	for _, id := range n.renewed {
		resume(c, id)
	}
	account, err := connection.Use(c, registered.ID, n.accounts[0])
	origin = n.origin
	origin.Project, origin.Connection = registered.ID, account.ID
	for _, other := range n.accounts {
		origin.Accounts = append(origin.Accounts, other.ID)
	}
	origin.Base, origin.DirtyTree, origin.Target = n.base.Commit, n.base.DirtyTree, n.base.Target
	return origin, cmp.Or(err, agent.CheckEnabled(c.Tx, origin.AgentName))
}

func (h handlers) create(c *journal.Change, caller admission.Principal, n creation) (created op.Created, err error) {
	origin, err := n.register(c)
	if err != nil {
		return created, err
	}
	if home, found := session.HomeOf(c.Tx, origin.Project, origin.Home); found {
		return h.openHome(c, caller, home, origin, n.asked)
	}
	if err := session.AdmitStarts(c.Tx, caller, origin.Project, 1, 1); err != nil {
		return created, err
	}
	accepted, branch, err := h.sessions.Create(c, origin)
	return op.Created{
		Accepted: accepted, Branch: branch, Base: n.base.Commit, BaseName: n.base.Name,
		Worktree: h.Home.Session(accepted.ID).Worktree(),
		Config:   n.notices.Config, LeftOff: n.notices.LeftOff,
		DirtyLeftOut: n.base.Dirty && n.base.DirtyTree == "", DirtyIncluded: n.base.DirtyTree != "",
	}, err
}
