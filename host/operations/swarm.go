package operations

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// patchBytes is one page of a patch for a model.
const patchBytes = 24 << 10

// registerSwarm serves what a Session reads of others: who they are, and what they have changed.
func (h handlers) registerSwarm(r *registry.Registry) {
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
