package operations

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// creation is a new Session with everything checked, and nothing made yet.
type creation struct {
	origin session.Origin
	repo   worktree.Repo
	base   worktree.Base
	// account has no ID when it is the CLI's own login, met for the first time.
	account connection.Connection
}

func (h handlers) registerCreate(r *registry.Registry) {
	registry.Staged(r, op.SessionCreate, registry.Stages[op.SessionCreateInput, creation, op.Created]{Prepare: h.prepareCreation, Apply: h.create})
}

func (h handlers) prepareCreation(ctx context.Context, caller admission.Principal, in op.SessionCreateInput) (n creation, err error) {
	checkout, err := h.checkout(ctx, caller, in.Project)
	if err != nil {
		return n, err
	}
	n.repo = checkout.Repo
	n.origin = session.Origin{
		Title: cmp.Or(strings.TrimSpace(in.Title), session.Summarize(in.Prompt)), Prompt: in.Prompt,
		Model: in.Model, Effort: in.Effort, ReadOnly: in.ReadOnly,
	}
	var problems [3]error // in the order that a person should hear of them
	var checks sync.WaitGroup
	checks.Go(func() { n.origin.Branches, problems[1] = checkout.Branches(ctx, session.BranchStem(n.origin.Title)) })
	checks.Go(func() { n.account, problems[2] = h.chooseAccount(ctx, in) })
	n.base, problems[0] = checkout.Base(ctx, in.Base, in.IncludeDirty)
	checks.Wait()
	return n, cmp.Or(problems[:]...)
}

// chooseAccount returns a Connection whose executor can run now.
func (h handlers) chooseAccount(ctx context.Context, in op.SessionCreateInput) (account connection.Connection, err error) {
	var manifest executor.Manifest
	if in.Executor != "" {
		if manifest, err = h.Executors.Find(in.Executor); err != nil {
			return account, err
		}
	}
	account, err = store.Read(ctx, h.Store, func(tx *store.Tx) (connection.Connection, error) {
		if in.Connection != "" {
			return connection.Resolve(tx, op.ConnectionRef{Connection: in.Connection})
		}
		preferred, _ := connection.Default(tx, manifest.Name)
		return preferred, nil
	})
	if err != nil {
		return account, err
	}
	if account.ID != "" && cmp.Or(manifest.Name, account.Executor) != account.Executor {
		return account, op.Errorf(op.Invalid, "the Connection %s is for %s, not %s", account.Name, account.Executor, manifest.Name).
			Next("leave out --executor, or choose from `maia connection list`")
	}
	if manifest, err = h.Executors.Find(cmp.Or(manifest.Name, account.Executor, h.firstInstalled(in, account))); err != nil {
		return account, err
	}
	if account.ID == "" {
		account.Name, account.Executor, account.Login = manifest.Name, manifest.Name, machine.LoginFolder(manifest)
	}
	return account, h.checkRunnable(ctx, manifest, account, in.SearchPath)
}

// firstInstalled picks the executor for a user who has named none and has no Connection.
func (h handlers) firstInstalled(in op.SessionCreateInput, account connection.Connection) string {
	for _, manifest := range h.Executors {
		if manifest.Agent != nil && in.Executor == "" && account.ID == "" {
			if _, err := pin.Find(manifest.Agent, in.SearchPath); err == nil {
				return manifest.Name
			}
		}
	}
	return h.Executors[0].Name
}

// checkRunnable leaves the approval to last, so that nobody is asked for one that would not be enough.
func (h handlers) checkRunnable(ctx context.Context, manifest executor.Manifest, account connection.Connection, searchPath string) error {
	approved, err := h.approved(ctx, manifest)
	if err != nil {
		return err
	}
	var notInstalled, notSignedIn, notApproved error
	if manifest.Agent != nil && approved == nil {
		_, notInstalled = pin.Find(manifest.Agent, searchPath)
		notApproved = machine.ErrNotApproved(manifest)
	}
	if account.Gateway == "" {
		notSignedIn = machine.CheckLogin(manifest, account.Login)
	}
	return cmp.Or(notInstalled, notSignedIn, h.Support().NoSandbox, notApproved)
}

func (h handlers) create(c *journal.Change, _ admission.Principal, n creation) (op.Created, error) {
	registered, err := project.Add(c, n.repo.Root, n.repo.GitDir, "")
	if err != nil {
		return op.Created{}, err
	}
	account, err := connection.Use(c, n.account)
	if err != nil {
		return op.Created{}, err
	}
	origin := n.origin
	origin.Project, origin.Connection, origin.Model = registered.ID, account.ID, cmp.Or(origin.Model, account.Model)
	origin.Base, origin.DirtyTree, origin.Target = n.base.Commit, n.base.DirtyTree, n.base.Target
	accepted, branch := session.Create(c, origin)
	return op.Created{
		Accepted: accepted, Branch: branch, Base: n.base.Commit, BaseName: n.base.Name,
		Worktree:     h.Home.Session(accepted.ID).Worktree(),
		DirtyLeftOut: n.base.Dirty && n.base.DirtyTree == "", DirtyIncluded: n.base.DirtyTree != "",
	}, nil
}
