package operations

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/agent"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// patchBytes is one page of a patch for a model.
const patchBytes = 24 << 10

// registerSwarm serves the operations of swarms that name a Project by its folder, or read a worktree.
func (h handlers) registerSwarm(r *registry.Registry) {
	agent.Register(r, h.checkDefinition)
	r.SlowQuery(op.SessionPeers, func(ctx context.Context, caller admission.Principal, in op.SessionPeersInput) (op.Peers, error) {
		within, err := h.project(ctx, caller, cmp.Or(in.Project, caller.Project))
		if op.Is(err, op.NotFound) && filepath.IsAbs(in.Project) && caller.Project == "" { // its first Session will register it
			return op.Peers{}, nil
		} else if err != nil {
			return op.Peers{}, err
		}
		return h.Store.Read(ctx, func(tx *store.Tx) (op.Peers, error) { return session.Peers(tx, caller, within.ID, in.Cursor) })
	})
	r.SlowQuery(op.SessionChanges, h.readChanges)
	h.registerGuard(r)
	r.Staged(op.HoldAdd, registry.Stages[op.HoldAddInput, op.Hold, op.Hold]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.HoldAddInput) (op.Hold, error) {
			hold, err := h.findHoldTarget(ctx, caller, in.HoldTarget)
			hold.Reason = in.Reason
			return hold, err
		},
		Apply: func(c *journal.Change, _ admission.Principal, hold op.Hold) (op.Hold, error) {
			return h.sessions.AddHold(c, hold), nil
		},
	})
	r.Staged(op.HoldRelease, registry.Stages[op.HoldTarget, op.Hold, op.Hold]{
		Prepare: h.findHoldTarget,
		Apply: func(c *journal.Change, _ admission.Principal, hold op.Hold) (op.Hold, error) {
			return h.sessions.ReleaseHold(c, hold)
		},
	})
}

func (h handlers) findHoldTarget(ctx context.Context, caller admission.Principal, target op.HoldTarget) (op.Hold, error) {
	if target.Project != "" {
		p, err := h.project(ctx, caller, target.Project)
		return op.Hold{Target: p.ID, Kind: "project", Name: p.Name}, err
	}
	return h.Store.Read(ctx, func(tx *store.Tx) (op.Hold, error) {
		if target.Connection != "" {
			account, err := connection.Resolve(tx, op.ConnectionRef{Connection: target.Connection})
			return op.Hold{Target: account.ID, Kind: "connection", Name: account.Name}, err
		}
		head, err := session.Resolve(tx, caller, target.Session)
		return op.Hold{Target: head.ID, Kind: "session", Name: head.Short()}, err
	})
}

func (h handlers) registerGuard(r *registry.Registry) {
	type change struct {
		op.GuardChanges
		project op.Project
	}
	r.Staged(op.ProjectGuard, registry.Stages[op.ProjectGuardInput, change, op.Project]{
		Prepare: func(ctx context.Context, caller admission.Principal, in op.ProjectGuardInput) (change, error) {
			wanted, err := h.identifyRef(ctx, caller, in.Project)
			return change{in.GuardChanges, wanted}, err
		},
		Propose: func(tx *store.Tx, _ admission.Principal, c change) (admission.Proposal, error) {
			_, err := extension.PlacementNamed(tx, c.Placement)
			return project.ProposeGuard(tx, c.project, c.GuardChanges), err
		},
		Apply: func(c *journal.Change, _ admission.Principal, wanted change) (op.Project, error) {
			registered, err := addProject(c, wanted.project)
			c.Wake(session.Queue) // Tasks may have waited for room
			return project.SetGuard(c, registered, wanted.GuardChanges), err
		},
	})
}

func (h handlers) readChanges(ctx context.Context, caller admission.Principal, in op.SessionChangesInput) (op.Changes, error) {
	tree, snapshot, err := h.snapshot(ctx, caller, op.SessionDiffInput{SessionRef: in.SessionRef, AsOf: in.AsOf})
	if err != nil {
		return op.Changes{}, err
	}
	diff, err := tree.Diff(ctx, snapshot)
	if err != nil {
		return op.Changes{}, err
	}
	page := &window{skip: in.Offset}
	if err := tree.Patch(ctx, snapshot, true, page); err != nil && len(page.kept) <= patchBytes {
		return op.Changes{}, err
	}
	changes := op.Changes{Summary: diff.Summary(), Patch: string(page.kept)}
	if len(page.kept) > patchBytes {
		end := cmp.Or(bytes.LastIndexByte(page.kept[:patchBytes], '\n')+1, patchBytes)
		changes.Patch, changes.Next = string(page.kept[:end]), in.Offset+end
	}
	changes.Patch = h.Mask.Apply(changes.Patch)
	return changes, nil
}

// window keeps one page of a stream, and then ends it.
type window struct {
	skip int
	kept []byte
}

func (w *window) Write(data []byte) (int, error) {
	skipped := min(w.skip, len(data))
	if w.skip, w.kept = w.skip-skipped, append(w.kept, data[skipped:]...); len(w.kept) > patchBytes {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}
