package machine

import (
	"cmp"
	"context"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// inherit works out, once, the files that a Session takes over from others. It runs under the Session's lock. A source
// is always older, so taking its lock too cannot deadlock.
func (l *Local) inherit(ctx context.Context, work session.Work) (dirtyTree string, err error) {
	var sources []session.Work
	dirtyTree, err = l.Store.Read(ctx, func(tx *store.Tx) (string, error) {
		for _, id := range work.Sources {
			sources = append(sources, session.WorkOf(tx, session.Get(tx, id)))
		}
		return session.WorkOf(tx, work.Head).DirtyTree, nil
	})
	if err != nil || dirtyTree != "" {
		return dirtyTree, err
	}
	taken := make([]worktree.Source, len(sources))
	for i, source := range sources {
		if taken[i], err = l.workOf(ctx, source); err != nil {
			return "", err
		}
	}
	if dirtyTree, err = l.History(work).Inherit(ctx, taken); err != nil {
		return "", err
	}
	return dirtyTree, journal.Insist(ctx, l.Store, func(c *journal.Change) error {
		session.RecordInheritance(c, work.Head, dirtyTree)
		return nil
	})
}

func (l *Local) workOf(ctx context.Context, source session.Work) (taken worktree.Source, err error) {
	tree, release, err := l.Tree(ctx, source)
	if err != nil {
		return taken, err
	}
	defer release()
	taken = worktree.Source{Tree: tree, Name: cmp.Or(source.Title, source.Short())}
	if source.State == op.Archived {
		taken.Snapshot, err = tree.Kept(ctx)
	} else {
		taken.Snapshot, err = tree.Current(ctx)
	}
	return taken, err
}
