package operations

import (
	"context"
	"os"
	"path/filepath"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

func (h handlers) registerProjects(r *registry.Registry) {
	r.Staged(op.ProjectAdd, registry.Stages[op.ProjectAddInput, op.Project, op.Project]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.ProjectAddInput) (op.Project, error) {
			wanted, err := h.identifyRef(ctx, caller, in.Path)
			wanted.Name, wanted.Workspace = in.Name, in.Workspace
			return wanted, err
		},
		Apply: func(c *journal.Change, _ admission.Principal, wanted op.Project) (op.Project, error) {
			return addProject(c, wanted)
		},
	})
	r.SlowQuery(op.ProjectShow, func(ctx context.Context, caller admission.Principal, in op.ProjectRef) (op.Project, error) {
		return h.project(ctx, caller, in.Project)
	})
	r.SlowQuery(op.SessionList, func(ctx context.Context, caller admission.Principal, in op.SessionListInput) (page op.Page[op.Session], err error) {
		var only op.Project
		if in.Project != "" {
			if only, err = h.project(ctx, caller, in.Project); err != nil {
				return page, err
			}
		}
		return h.Store.Read(ctx, func(tx *store.Tx) (op.Page[op.Session], error) { return h.sessions.List(tx, caller, only.ID, in) })
	})
}

func (h handlers) identifyRef(ctx context.Context, caller admission.Principal, ref string) (op.Project, error) {
	checkout, err := h.checkout(ctx, caller, ref)
	if err != nil {
		return op.Project{}, err
	}
	return h.identify(ctx, checkout.Repo)
}

// identify describes a repository to addProject. One that has moved is known by the refs that its Sessions left in it.
func (h handlers) identify(ctx context.Context, repo worktree.Repo) (op.Project, error) {
	wanted := op.Project{Path: repo.Root, GitDir: repo.GitDir}
	known, err := h.Store.Read(ctx, func(tx *store.Tx) (bool, error) {
		_, known := project.At(tx, repo.Root, repo.GitDir)
		return known, nil
	})
	if known || err != nil {
		return wanted, err
	}
	id, err := repo.AnySession(ctx)
	if id == "" || err != nil {
		return wanted, err
	}
	work, err := h.workOf(ctx, id)
	if (worktree.Repo{GitDir: work.GitDir}).Gone() { // otherwise this is a copy, and a Project of its own
		wanted.ID = work.Project
	}
	return wanted, err
}

func addProject(c *journal.Change, wanted op.Project) (op.Project, error) {
	if wanted.ID != "" {
		session.RetireUsing(c.Tx, wanted.ID) // their cells have the old place mounted
	}
	return project.Add(c, wanted)
}

// project finds a registered Project by name, by ID, or by any folder in it.
func (h handlers) project(ctx context.Context, caller admission.Principal, ref string) (op.Project, error) {
	resolve := func(ref string) (op.Project, error) {
		return h.Store.Read(ctx, func(tx *store.Tx) (op.Project, error) { return project.Resolve(tx, caller, ref) })
	}
	found, err := resolve(ref)
	if !op.Is(err, op.NotFound) || !filepath.IsAbs(ref) {
		return found, err
	}
	// Starting git would take longer than the rest of a list, so it runs only for a linked worktree.
	top, linked := enclosingCheckout(h.outsideWorktrees(ctx, ref))
	if linked {
		if checkout, err := worktree.Discover(ctx, top); err == nil {
			top = checkout.Root
		}
	}
	if found, again := resolve(top); again == nil {
		return found, nil
	}
	return found, err
}

// enclosingCheckout returns the nearest folder at or above path that has a .git, and whether that is a file.
func enclosingCheckout(path string) (top string, linked bool) {
	top, _ = filepath.EvalSymlinks(path) // a missing folder is in no checkout
	for ; top != filepath.Dir(top); top = filepath.Dir(top) {
		if info, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			return top, !info.IsDir()
		}
	}
	return path, false
}

// checkout finds the repository that a name, an ID or a folder stands for. It need not be registered.
func (h handlers) checkout(ctx context.Context, caller admission.Principal, ref string) (worktree.Checkout, error) {
	if !filepath.IsAbs(ref) || caller.Project != "" || caller.IsCockpit() { // such a caller registers nothing
		known, err := h.project(ctx, caller, ref)
		if err != nil {
			return worktree.Checkout{}, err
		}
		ref = known.Path
	} else if h.outsideWorktrees(ctx, ref) != ref {
		return worktree.Checkout{}, op.Errorf(op.Invalid, "this folder is a Session's worktree").
			Next("go on with `maia session send`, or run this in the repository's own checkout")
	}
	return worktree.Discover(ctx, ref)
}

// outsideWorktrees turns a folder in a Session's worktree into its Project's checkout. An agent can write there, so
// git must never be asked about it.
func (h handlers) outsideWorktrees(ctx context.Context, path string) string {
	id, inside := h.Home.SessionAt(path)
	if !inside {
		return path
	}
	work, _ := h.workOf(ctx, id) // on failure, no folder at all
	return work.Root
}
