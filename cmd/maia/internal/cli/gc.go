package cli

import (
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

type gcInput struct {
	op.CollectInput
	Apply bool `json:"apply,omitzero" jsonschema:"save and remove what is unused, now"`
}

type gcResult struct {
	Storage   *op.Storage   `json:"storage,omitzero" jsonschema:"without --apply"`
	Collected *op.Collected `json:"collected,omitzero" jsonschema:"with --apply"`
}

func gcCommand() *Command {
	return command[gcResult](op.Spec{
		Name: "gc", Summary: "Show what takes space, and remove the worktrees that have gone unused",
		Kind: op.Effect, Risk: op.Consequential, Example: "maia gc --apply",
	}, gc)
}

func gc(ctx context.Context, inv *invocation, in gcInput) error {
	if !in.Apply {
		storage, err := query(ctx, inv, op.NodeDisk, in.CollectInput)
		if err != nil {
			return err
		}
		return show(inv, gcResult{Storage: &storage}, func(s *screen.Screen, _ gcResult) { view.Storage(s, storage) })
	}
	collected, err := perform(ctx, inv, op.NodeCollect, in.CollectInput)
	if err != nil {
		return err
	}
	return show(inv, gcResult{Collected: &collected}, func(s *screen.Screen, _ gcResult) { view.Collected(s, collected) })
}
