package machine

import (
	"context"
	"sync"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/cell"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/keyed"
	"github.com/maiaos/maia/sdk/op"
)

// Site is the part of a machine that needs no store, so that a worker has one too.
type Site struct {
	Home           layout.Home
	Pins           *pin.Store
	Mask           secret.Mask
	Checks, Setups Lane
	// Tethered has its cells end with this process. A Node's outlive it.
	Tethered bool

	trees   keyed.Mutex
	probing sync.Mutex
	support cell.Support
}

// Support returns what the machine can do. A machine with no sandbox is tried again, since it may have been mended.
func (s *Site) Support() cell.Support { return s.probe(true) }

// Tier is the tier that was last found.
func (s *Site) Tier() op.Tier { return s.probe(false).Tier }

func (s *Site) probe(retry bool) cell.Support {
	s.probing.Lock()
	defer s.probing.Unlock()
	if s.support.Tier == "" || retry && s.support.NoSandbox != nil {
		s.support = cell.Probe(context.Background())
	}
	return s.support
}

// Hold is Local.Tree for a worktree that has been prepared.
func (s *Site) Hold(ctx context.Context, work session.Work) (tree worktree.Tree, release func(), err error) {
	release, err = s.trees.Lock(ctx, work.ID)
	return s.History(work), release, err
}

// History is a Session's Tree without its lock: for commits and refs, and not for the worktree's files.
func (s *Site) History(work session.Work) worktree.Tree {
	folder := s.Home.Session(work.ID)
	return worktree.Tree{
		Repo:    worktree.Repo{Root: work.Root, GitDir: work.GitDir},
		Session: work.ID, Branch: work.Branch, Base: work.Base, DirtyTree: work.DirtyTree, Target: work.Target, Inherited: work.Inherited,
		Path: folder.Worktree(), Private: folder.Git(),
	}
}
