package cli

import (
	"cmp"
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

type mergeInput struct {
	op.SessionMergeInput
	detachable
}

type mergeResult struct {
	op.Merged
	Sessions []op.Session `json:"sessions,omitzero" jsonschema:"those that went through the merge queue, as they left it"`
}

func merge(ctx context.Context, inv *invocation, in mergeInput) error {
	merged, err := perform(ctx, inv, op.SessionMerge, in.SessionMergeInput)
	switch {
	case err != nil:
		return err
	case merged.Queued != nil && !in.Detach:
		return inv.followMerges(ctx, mergeResult{Merged: merged})
	}
	if err = show(inv, merged, view.Merged); err != nil || merged.Landed || merged.Queued != nil {
		return err
	}
	return merged.Blocked()
}

// followMerges waits until each Session has landed, or needs a person. Leaving early stops none of them.
func (inv *invocation) followMerges(ctx context.Context, result mergeResult) (shortfall error) {
	inv.note("%s in the merge queue.", view.Count(len(result.Queued), "Session"))
	for _, id := range result.Queued {
		session, err := inv.settled(ctx, id)
		if err != nil {
			return err
		}
		if result.Sessions = append(result.Sessions, session); !inv.json {
			view.Landed(inv.out, session)
		}
		if missed := op.Shortfall(id, nil, session.Landing); missed != nil && shortfall == nil {
			shortfall = missed
		} else if missed == nil && session.Landing != nil {
			result.Commit = cmp.Or(session.Landing.Commit, result.Commit)
		}
		if err := inv.out.Flush(); err != nil {
			return err
		}
	}
	result.Landed = shortfall == nil
	return cmp.Or(show(inv, result, func(*screen.Screen, mergeResult) {}), shortfall)
}

// settled returns a Session once nothing more will happen in it.
func (inv *invocation) settled(ctx context.Context, id string) (session op.Session, err error) {
	err = inv.reconnecting(ctx, func() error {
		session, err = query(ctx, inv, op.SessionWait, op.SessionWaitInput{Session: id})
		return err
	})
	return session, err
}
