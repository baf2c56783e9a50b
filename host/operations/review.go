package operations

import (
	"bufio"
	"cmp"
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
	r.SlowQuery(op.SessionPath, func(ctx context.Context, caller admission.Principal, in op.SessionRef) (op.Worktree, error) {
		tree, err := h.hold(ctx, caller, op.SessionTarget{SessionRef: in})
		if err != nil {
			return op.Worktree{}, err
		}
		defer tree.release()
		if err := tree.work.CheckOpen(); err != nil {
			return op.Worktree{}, err
		}
		if err := tree.Ensure(ctx); err != nil {
			return op.Worktree{}, err
		}
		// A full disk must not keep anyone from the files.
		_ = h.Store.Write(ctx, func(tx *store.Tx) error { session.Visit(tx, tree.work.Head); return nil })
		return op.Worktree{Path: tree.Path}, nil
	})

	r.SlowQuery(op.SessionDiff, func(ctx context.Context, caller admission.Principal, in op.SessionDiffInput) (op.Diff, error) {
		tree, snapshot, err := h.snapshot(ctx, caller, in)
		if err != nil {
			return op.Diff{}, err
		}
		return tree.Diff(ctx, snapshot)
	})

	r.Stream(op.SessionPatch, func(ctx context.Context, caller admission.Principal, in op.SessionPatchInput, send func(op.Chunk) error) error {
		tree, snapshot, err := h.snapshot(ctx, caller, in.SessionDiffInput)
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

func (h handlers) readWork(ctx context.Context, caller admission.Principal, target op.SessionTarget) (session.Work, error) {
	return h.Store.Read(ctx, func(tx *store.Tx) (session.Work, error) {
		head, err := session.Target(tx, caller, target)
		return session.WorkOf(tx, head), err
	})
}

// hold takes a Session's worktree. The Session is read again once it is ours, since an archive may have come first.
func (h handlers) hold(ctx context.Context, caller admission.Principal, target op.SessionTarget) (tree held, err error) {
	if tree.work, err = h.readWork(ctx, caller, target); err != nil {
		return tree, err
	}
	if tree.Tree, tree.release, err = h.Tree(ctx, tree.work); err != nil {
		return tree, err
	}
	target.Session = tree.work.ID
	if tree.work, err = h.readWork(ctx, caller, target); err == nil && (tree.work.Busy == op.SessionArchive.Name || tree.work.Busy == op.SessionShelve.Name) {
		err = tree.work.CheckQuiet()
	}
	if err != nil {
		tree.release()
	}
	return tree, err
}

// snapshot returns the commit to show. It frees the worktree at once, so a slow reader holds up no turn.
func (h handlers) snapshot(ctx context.Context, caller admission.Principal, in op.SessionDiffInput) (worktree.Tree, string, error) {
	if in.Turn != "" || in.AsOf != "" {
		return h.storedSnapshot(ctx, caller, in)
	}
	tree, err := h.hold(ctx, caller, op.SessionTarget{SessionRef: in.SessionRef})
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
	return t.Current(ctx)
}

// storedSnapshot returns the commit that a turn left. It needs no worktree, so a later turn may be running.
func (h handlers) storedSnapshot(ctx context.Context, caller admission.Principal, in op.SessionDiffInput) (worktree.Tree, string, error) {
	work, err := h.readWork(ctx, caller, op.SessionTarget{SessionRef: in.SessionRef})
	if err != nil {
		return worktree.Tree{}, "", err
	}
	tree := h.History(work)
	turn, err := h.sessions.AwaitSnapshot(ctx, work.Head, cmp.Or(in.Turn, in.AsOf))
	if err == nil && in.Turn != "" {
		tree, err = tree.OfTurn(ctx, turn.ID)
	}
	return tree, turn.Snapshot, err
}

type chunkWriter func(op.Chunk) error

func (send chunkWriter) Write(data []byte) (int, error) { return len(data), send(op.Chunk{Data: data}) }

func (h handlers) workOf(ctx context.Context, id string) (session.Work, error) {
	return h.Store.Read(ctx, func(tx *store.Tx) (session.Work, error) { return session.WorkOf(tx, session.Get(tx, id)), nil })
}
