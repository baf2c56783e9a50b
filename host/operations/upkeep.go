package operations

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/retention"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

func (h handlers) due(ctx context.Context, unused session.Unused) (ids []string, next time.Time, err error) {
	ids, err = h.Store.Read(ctx, func(tx *store.Tx) (ids []string, _ error) {
		ids, next = unused.Due(tx)
		return ids, nil
	})
	return ids, next, err
}

// shelveUnused is a retention.Chore. A Session that cannot be saved is not due again until it changes.
func (h handlers) shelveUnused(ctx context.Context) (time.Time, error) {
	ids, next, err := h.due(ctx, h.unused)
	for _, left := range h.shelveAll(ctx, h.unused, ids).Left {
		slog.Warn("an unused Session keeps its worktree", "session", left.Label)
	}
	return next, err
}

func (h handlers) shelveAll(ctx context.Context, unused session.Unused, ids []string) (collected op.Collected) {
	for _, id := range ids {
		if ctx.Err() != nil {
			break
		}
		if kept, err := h.shelve(ctx, unused, id); err != nil {
			collected.Left = append(collected.Left, op.Detail{Label: id, Value: op.AsError(err).Message})
		} else {
			collected.Removed = append(collected.Removed, kept)
		}
	}
	return collected
}

// shelve is session.shelve by policy, with the same receipts. It has the worktree from before its claim until after
// it, so whoever else wants that waits and is not refused.
func (h handlers) shelve(ctx context.Context, unused session.Unused, id string) (op.Kept, error) {
	work, err := h.workOf(ctx, id)
	if err != nil {
		return op.Kept{}, err
	}
	tree, release, err := h.Tree(ctx, work)
	if err != nil {
		return op.Kept{}, err
	}
	defer release()
	var intent journal.Intent
	err = journal.Write(ctx, h.Store, func(c *journal.Change) error {
		work.Head = session.Get(c.Tx, id)
		if err := unused.Claim(c, work.Head); err != nil {
			return err
		}
		intent = c.Intend(journal.Command{Actor: admission.Node.Actor, ID: rand.Text(), Operation: op.SessionShelve.Name, InputDigest: []byte{}}, nil)
		return nil
	})
	if err != nil {
		return op.Kept{}, err
	}
	l := newLanding(work, op.Surroundings{})
	kept, failure := h.remove(ctx, tree, l)
	if failure != nil && ctx.Err() != nil {
		return kept, failure // the Node is stopping, and the next one reconciles the intent
	}
	done, outcome, result := &kept, op.Applied, store.Encode(kept)
	if failure != nil {
		done, outcome, result = nil, op.EffectFailed, store.Encode(op.AsError(failure))
	}
	err = journal.Insist(ctx, h.Store, func(c *journal.Change) error {
		settleShelving(c, l, done)
		c.Settle(intent, outcome, result)
		return nil
	})
	return kept, cmp.Or(failure, err)
}

// tidyRepositories returns the chore that has git pack each Project's. On a server, nobody else's git may ever pack what snapshots add.
// It looks only when something has happened since its last call, and never at a start.
func tidyRepositories(s *store.Store) retention.Chore {
	seen := int64(-1)
	return func(ctx context.Context) (never time.Time, err error) {
		before := seen
		projects, err := s.Read(ctx, func(tx *store.Tx) ([]op.Project, error) {
			seen = journal.EventChain.Last(tx).Seq
			return project.Open(tx), nil
		})
		if err != nil || before < 0 || before == seen {
			return never, err
		}
		for _, p := range projects {
			if repo := (worktree.Repo{Root: p.Path, GitDir: p.GitDir}); !repo.Gone() && repo.Tidy(ctx) != nil && ctx.Err() == nil {
				slog.Warn("git could not pack a repository", "project", p.ID)
			}
		}
		return never, nil
	}
}

// dropExpiredSnapshots is a retention.Chore. It falls due with the traces, which expire in the sweep before it.
func (h handlers) dropExpiredSnapshots(ctx context.Context) (never time.Time, err error) {
	var expired session.Expired
	for {
		expired, err = h.Store.Read(ctx, func(tx *store.Tx) (session.Expired, error) { return session.NextExpired(tx, expired.Head), nil })
		if err != nil || len(expired.Turns) == 0 {
			return never, err
		}
		if tree := h.History(expired.Work); tree.ForgetTurns(ctx, expired.Turns) != nil && !tree.Repo.Gone() {
			slog.Warn("expired snapshots stay until the next sweep", "session", expired.ID)
			continue
		}
		if err := journal.Write(ctx, h.Store, func(c *journal.Change) error { expired.Forget(c); return nil }); err != nil {
			return never, err
		}
	}
}
