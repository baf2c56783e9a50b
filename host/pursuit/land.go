package pursuit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/goal"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/op"
)

// landingTries bounds the checks of one try, when someone else keeps moving the branch.
const landingTries = 5

// land brings the branch into the worktree, checks the result there, and moves the branch to exactly those files.
func (e errand) land(ctx context.Context) finding {
	ctx = worktree.As(ctx, op.Surroundings{Shell: e.pursuit.Merge.Shell})
	var setback *goal.Setback
	err := error(worktree.ErrNotAsChecked)
	for try := 0; try < landingTries && errors.Is(err, worktree.ErrNotAsChecked); try++ {
		setback, err = e.landOnce(ctx, try == 0)
	}
	switch {
	case errors.Is(err, errOvertaken):
		return nil
	case err != nil && op.AsError(err).Subject == worktree.NothingToMerge:
		return func(c *journal.Change) { e.Goals.Landed(c, e.work.ID, e.pursuit.Landing.Into, "") }
	case err != nil:
		setback = &goal.Setback{Obstacle: strings.TrimSuffix(err.Error()+"; "+op.AsError(err).Hint, "; ")}
	case setback == nil:
		return nil // the merge's own receipt has recorded it
	}
	return func(c *journal.Change) { e.Goals.Return(c, e.work.ID, e.pursuit.Stamp, *setback) }
}

func (e errand) landOnce(ctx context.Context, first bool) (*goal.Setback, error) {
	config, err := e.Config(ctx, e.work.Project)
	order := e.pursuit.Merge
	check := config.CheckWith(order.Check)
	if err == nil && check != "" {
		err = e.unload(ctx)
	}
	if err := cmp.Or(err, e.Prepare(ctx, e.work)); err != nil {
		return nil, err
	}
	// Checked work lands as one commit, or the branch would hold states that no check has seen.
	merge := worktree.Merge{Into: e.pursuit.Landing.Into, Message: cmp.Or(order.Message, e.work.Title, e.work.Branch), Squash: order.Squash || check != "", Exactly: check != ""}
	setback, err := onTree(ctx, e, func(tree worktree.Tree) (*goal.Setback, error) {
		return e.combine(ctx, tree, &merge, config.Protects(check))
	})
	if setback != nil || err != nil {
		return setback, err
	}
	if check != "" {
		if setback, err = e.vouch(ctx, check); setback != nil || err != nil {
			return setback, err
		}
		// What a formatter or a generator wrote is checked in its turn, and lands too. A log would never settle.
		if after, err := onTree(ctx, e, func(tree worktree.Tree) (string, error) { return tree.Snapshot(ctx) }); err != nil || first && after != merge.Snapshot {
			return nil, cmp.Or[error](err, worktree.ErrNotAsChecked)
		}
	}
	merged, err := onTree(ctx, e, func(tree worktree.Tree) (op.Merged, error) {
		return effect(ctx, e, op.SessionMerge.Spec, &tree, func() (op.Merged, error) { return tree.Merge(ctx, merge) }, e.Goals.RecordMerge)
	})
	if err == nil && !merged.Landed {
		return nil, merged.Blocked()
	}
	return nil, err
}

// unload ends the agent, so that nothing of its own changes the files under the check.
func (e errand) unload(ctx context.Context) error {
	err := e.Store.Write(ctx, func(tx *store.Tx) error { session.Retire(tx, e.work.Head); return nil })
	if err == nil {
		_, err = e.Sessions.AwaitUnloaded(ctx, e.work.ID)
	}
	return err
}

// combine sets the snapshot to merge. One that is to be checked has all of the branch.
func (e errand) combine(ctx context.Context, tree worktree.Tree, merge *worktree.Merge, protects func(string) bool) (_ *goal.Setback, err error) {
	if merge.Snapshot, err = tree.Current(ctx); err != nil {
		return nil, err
	}
	if markers, err := tree.Unresolved(ctx, merge.Snapshot); markers != nil || err != nil {
		return &goal.Setback{Conflicts: markers}, err
	}
	_, conflict := tree.PlanMerge(ctx, *merge)
	if conflict != nil && !op.Is(conflict, op.Conflict) {
		return nil, conflict
	}
	paths, digest, err := tree.Guarded(ctx, merge.Snapshot, protects)
	if paths != nil && digest != e.pursuit.Merge.Approved {
		return &goal.Setback{Obstacle: fmt.Sprintf("it changes protected paths: %.200s", strings.Join(paths, ", "))}, nil
	} else if err != nil || conflict == nil && !merge.Exactly {
		return nil, err
	}
	updated, err := effect(ctx, e, op.SessionUpdate.Spec, &tree, func() (op.Updated, error) { return tree.Update(ctx, merge.Into, merge.Message) }, session.RecordUpdate)
	if len(updated.Conflicts) > 0 || err != nil {
		return &goal.Setback{Conflicts: updated.Conflicts}, err
	}
	merge.Snapshot, err = tree.Snapshot(ctx)
	return nil, err
}

func (e errand) vouch(ctx context.Context, check string) (*goal.Setback, error) {
	leave, err := e.Checks.Enter(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	if err := e.prepare(ctx); err != nil {
		return nil, err
	}
	switch run, unstarted := e.runCheck(ctx, check); {
	case unstarted != "":
		return &goal.Setback{Check: &run, Obstacle: "the check could not start: " + unstarted}, nil
	case !run.Passed():
		return &goal.Setback{Check: &run}, nil
	default:
		return nil, journal.Insist(ctx, e.Store, func(c *journal.Change) error {
			e.Sessions.RecordCheck(c, session.Get(c.Tx, e.work.ID), run)
			return nil
		})
	}
}

// effect is an operation that the Node runs by itself. It leaves the same receipts, so a new Node recovers it the same way.
func effect[Out any](ctx context.Context, e errand, spec *op.Spec, tree *worktree.Tree, perform func() (Out, error), record func(*journal.Change, session.Head, Out)) (out Out, err error) {
	tree.Attempt = rand.Text()
	var intent journal.Intent
	sure := context.WithoutCancel(ctx) // an intent must be settled
	err = journal.Write(sure, e.Store, func(c *journal.Change) error {
		if !e.stands(c.Tx) {
			return errOvertaken
		}
		c.About(e.work.ID)
		c.Under("merge queue: " + e.pursuit.Merge.Authority)
		intent = c.Intend(journal.Command{Actor: admission.Node.Actor, ID: tree.Attempt, Operation: spec.Name, InputDigest: []byte{}}, []byte(tree.Attempt))
		return nil
	})
	if err != nil {
		return out, err
	}
	out, failure := perform()
	err = journal.Insist(sure, e.Store, func(c *journal.Change) error {
		if failure != nil {
			c.Settle(intent, op.EffectFailed, store.Encode(op.AsError(failure)))
			return nil
		}
		record(c, e.work.Head, out)
		c.Settle(intent, op.Applied, store.Encode(out))
		return nil
	})
	return out, cmp.Or(failure, err)
}
