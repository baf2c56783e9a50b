package operations

import (
	"bufio"
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

const chunkBytes = 64 << 10

// held is a Session's worktree while one handler has it.
type held struct {
	worktree.Tree
	work    session.Work
	release func()
}

func (h handlers) registerReview(r *registry.Registry) {
	registry.SlowQuery(r, op.SessionPath, func(ctx context.Context, caller admission.Principal, in op.SessionRef) (op.Worktree, error) {
		tree, err := h.hold(ctx, caller, op.SessionTarget{SessionRef: in})
		if err != nil {
			return op.Worktree{}, err
		}
		defer tree.release()
		if err := tree.work.CheckOpen(); err != nil {
			return op.Worktree{}, err
		}
		return op.Worktree{Path: tree.Path}, tree.Ensure(ctx)
	})

	registry.SlowQuery(r, op.SessionDiff, func(ctx context.Context, caller admission.Principal, in op.SessionRef) (op.Diff, error) {
		tree, snapshot, err := h.snapshot(ctx, caller, in)
		if err != nil {
			return op.Diff{}, err
		}
		return tree.Diff(ctx, snapshot)
	})

	registry.Stream(r, op.SessionPatch, func(ctx context.Context, caller admission.Principal, in op.SessionPatchInput, send func(op.Chunk) error) error {
		tree, snapshot, err := h.snapshot(ctx, caller, in.SessionRef)
		if err != nil {
			return err
		}
		chunks := bufio.NewWriterSize(chunkWriter(send), chunkBytes)
		if err := tree.Patch(ctx, snapshot, in.SkipBinary, chunks); err != nil {
			return err
		}
		return chunks.Flush()
	})
}

// hold takes a Session's worktree. The Session is read again once it is ours, since an archive may have come first.
func (h handlers) hold(ctx context.Context, caller admission.Principal, target op.SessionTarget) (tree held, err error) {
	read := func() (session.Work, error) {
		return store.Read(ctx, h.Store, func(tx *store.Tx) (session.Work, error) {
			head, err := session.Target(tx, caller, target)
			return session.WorkOf(tx, head), err
		})
	}
	if tree.work, err = read(); err != nil {
		return tree, err
	}
	if tree.Tree, tree.release, err = h.Tree(ctx, tree.work); err != nil {
		return tree, err
	}
	target.Session = tree.work.ID
	if tree.work, err = read(); err == nil && tree.work.Busy == op.SessionArchive.Name {
		err = tree.work.CheckQuiet()
	}
	if err != nil {
		tree.release()
	}
	return tree, err
}

// snapshot returns a commit of the work as it stands. It frees the worktree at once, so a slow reader holds up no turn.
func (h handlers) snapshot(ctx context.Context, caller admission.Principal, ref op.SessionRef) (worktree.Tree, string, error) {
	tree, err := h.hold(ctx, caller, op.SessionTarget{SessionRef: ref})
	if err != nil {
		return tree.Tree, "", err
	}
	defer tree.release()
	snapshot, err := tree.current(ctx)
	return tree.Tree, snapshot, err
}

func (t held) current(ctx context.Context) (snapshot string, err error) {
	if t.work.State == op.Archived {
		return t.Kept(ctx)
	}
	if err := t.Ensure(ctx); err != nil {
		return "", err
	}
	return t.Snapshot(ctx)
}

type chunkWriter func(op.Chunk) error

func (send chunkWriter) Write(data []byte) (int, error) { return len(data), send(op.Chunk{Data: data}) }
