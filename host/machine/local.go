// Package machine runs activations on this machine: a worktree, and a plugin in a cell.
package machine

import (
	"context"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/resources"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// Local implements runner.Machine.
type Local struct {
	Site
	Store     *store.Store
	Secrets   secret.Store
	Executors Catalog
	// FreeSpaceFloor is the free space, in bytes, below which no turn starts.
	FreeSpaceFloor uint64
	// HostAuthority allows Sessions with no containment. Only the way that the Node was started sets it.
	HostAuthority bool
	// CatchUp brings in what an agent on another machine has written so far. It is called with the worktree held.
	CatchUp func(context.Context, worktree.Tree)
}

// CheckHostAuthority refuses a Session with no containment on a Node that does not allow one.
func (l *Local) CheckHostAuthority() error {
	if l.HostAuthority {
		return nil
	}
	return op.Errorf(op.Denied, "this Node does not allow host authority").Next("run `maia node stop`, then `maia node start --host-authority`")
}

// Tree gives a Session's worktree to one user at a time.
func (l *Local) Tree(ctx context.Context, work session.Work) (tree worktree.Tree, release func(), err error) {
	if tree, release, err = l.Hold(ctx, work); err == nil && len(work.Sources) > 0 && work.DirtyTree == "" {
		if tree.DirtyTree, err = l.inherit(ctx, work); err != nil {
			release()
		}
	}
	if err == nil && work.Placement != "" {
		l.CatchUp(ctx, tree)
	}
	return tree, release, err
}

// Prepare implements runner.Machine.
func (l *Local) Prepare(ctx context.Context, work session.Work) error {
	return l.prepare(ctx, work, nil)
}

func (l *Local) prepare(ctx context.Context, work session.Work, writing func()) error {
	tree, release, err := l.Tree(ctx, work)
	if err != nil {
		return err
	}
	defer release()
	tree.Writing = writing
	if err := tree.Ensure(ctx); err != nil {
		return err
	}
	return tree.Refresh(ctx)
}

// Snapshot implements runner.Machine.
func (l *Local) Snapshot(ctx context.Context, work session.Work, turn string) (string, error) {
	tree, release, err := l.Tree(ctx, work)
	if err != nil {
		return "", err
	}
	defer release()
	return tree.SnapshotTurn(ctx, turn)
}

// HasRoom implements runner.Machine. A disk that cannot be measured holds nothing up.
func (l *Local) HasRoom() bool {
	disk, err := resources.Disk(l.Home.Work())
	return err != nil || disk.Available >= l.FreeSpaceFloor
}

// Vacate implements runner.Machine.
func (l *Local) Vacate(context.Context) {}
