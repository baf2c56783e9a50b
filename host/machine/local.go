// Package machine runs activations on the Node's own machine: a worktree, and a plugin in a cell.
package machine

import (
	"context"
	"sync"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/cell"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/resources"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// Local implements runner.Machine.
type Local struct {
	Home      layout.Home
	Store     *store.Store
	Pins      *pin.Store
	Secrets   secret.Store
	Mask      secret.Mask
	Executors Catalog
	// FreeSpaceFloor is the free space, in bytes, below which no turn starts.
	FreeSpaceFloor uint64
	// HostAuthority allows Sessions with no containment. Only the way that the Node was started sets it.
	HostAuthority  bool
	Checks, Setups Lane

	trees   keyedLock
	probing sync.Mutex
	support cell.Support
}

// Support returns what the machine can do. A machine with no sandbox is tried again, since it may have been mended.
func (l *Local) Support() cell.Support { return l.probe(true) }

// Tier is the tier that was last found.
func (l *Local) Tier() op.Tier { return l.probe(false).Tier }

func (l *Local) probe(retry bool) cell.Support {
	l.probing.Lock()
	defer l.probing.Unlock()
	if l.support.Tier == "" || retry && l.support.NoSandbox != nil {
		l.support = cell.Probe(context.Background())
	}
	return l.support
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
	if release, err = l.trees.lock(ctx, work.ID); err == nil && len(work.Sources) > 0 && work.DirtyTree == "" {
		if work.DirtyTree, err = l.inherit(ctx, work); err != nil {
			release()
		}
	}
	return l.History(work), release, err
}

// History is a Session's Tree without its lock: for commits and refs, and not for the worktree's files.
func (l *Local) History(work session.Work) worktree.Tree {
	folder := l.Home.Session(work.ID)
	return worktree.Tree{
		Repo:    worktree.Repo{Root: work.Root, GitDir: work.GitDir},
		Session: work.ID, Branch: work.Branch, Base: work.Base, DirtyTree: work.DirtyTree, Target: work.Target, Inherited: work.Inherited,
		Path: folder.Worktree(), Private: folder.Git(),
	}
}

// Prepare implements runner.Machine.
func (l *Local) Prepare(ctx context.Context, work session.Work) error {
	tree, release, err := l.Tree(ctx, work)
	if err != nil {
		return err
	}
	defer release()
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
