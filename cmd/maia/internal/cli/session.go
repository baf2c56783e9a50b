package cli

import (
	"context"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

type listInput struct {
	op.SessionListInput
	All bool `json:"all,omitzero" jsonschema:"list every Project's Sessions (default: those of the current folder's Project, if it has one)"`
}

type diffInput struct {
	op.SessionDiffInput
	Stat bool `json:"stat,omitzero" jsonschema:"list the changed files, without the patch"`
}

type diffResult struct {
	op.Diff
	Patch *string `json:"patch,omitzero" jsonschema:"absent with --stat; bytes that are not UTF-8 become U+FFFD"`
}

// sessionCommands make and list Sessions, and handle their work.
func sessionCommands() []*Command {
	return []*Command{
		command[op.Created](*op.SessionCreate.Spec, createSession),
		command[op.Page[op.Session]](*op.SessionList.Spec, listSessions),
		command[diffResult](*op.SessionDiff.Spec, printDiff),
		command[op.Chunk](*op.SessionPatch.Spec, printPatch),
		shellCommand(), blobCommand(),
		command[mergeResult](*op.SessionMerge.Spec, merge),
		viewed(op.SessionRevert, view.Reverted), viewed(op.SessionShelve, view.Shelved),
		viewed(op.NodeDisk, view.Storage), viewed(op.NodeCollect, view.Collected),
	}
}

func createSession(ctx context.Context, inv *invocation, in op.SessionCreateInput) error {
	created, err := callApproving(ctx, inv, op.SessionCreate, in, inv.commandID)
	if err != nil {
		return err
	}
	return show(inv, created, view.Created)
}

func listSessions(ctx context.Context, inv *invocation, in listInput) error {
	if in.All && in.Project != "" {
		return usageError("session list", "give --all or --project, not both")
	}
	if here := inv.here(); here != "" && !in.All && !inv.allNodes && in.Project == "" {
		local := in.SessionListInput
		local.Project = here
		switch page, err := query(ctx, inv, op.SessionList, local); {
		case err == nil:
			return show(inv, page, view.Listed(local, true))
		case !op.Is(err, op.NotFound):
			return err
		}
	}
	return relay(ctx, inv, op.SessionList, in.SessionListInput, view.Listed(in.SessionListInput, false))
}

func printDiff(ctx context.Context, inv *invocation, in diffInput) error {
	switch {
	case in.Stat:
		return relay(ctx, inv, op.SessionDiff, in.SessionDiffInput, view.Diffstat)
	case !inv.json:
		err := printPatch(ctx, inv, op.SessionPatchInput{SessionDiffInput: in.SessionDiffInput})
		if err == nil && inv.out.Terminal() && in.Turn+in.AsOf == "" { // a person has all of it before them
			_, err = call(ctx, inv, op.SessionReview, op.SessionTarget{SessionRef: in.SessionRef}, "")
		}
		return err
	}
	diff, err := query(ctx, inv, op.SessionDiff, in.SessionDiffInput)
	if err != nil {
		return err
	}
	var patch strings.Builder
	err = stream(ctx, inv, op.SessionPatch, op.SessionPatchInput{SessionDiffInput: in.SessionDiffInput}, func(chunk op.Chunk) error {
		_, err := patch.Write(chunk.Data)
		return err
	})
	if err != nil {
		return err
	}
	return show(inv, diffResult{diff, new(patch.String())}, nil)
}

func printPatch(ctx context.Context, inv *invocation, in op.SessionPatchInput) error {
	forPerson := inv.out.Terminal() && !inv.json
	in.SkipBinary = in.SkipBinary || forPerson
	patch, empty := view.Patch{Screen: inv.out}, true
	err := relay(ctx, inv, op.SessionPatch, in, func(_ *screen.Screen, chunk op.Chunk) {
		patch.Add(chunk)
		empty = empty && len(chunk.Data) == 0
	})
	if err == nil && empty && forPerson {
		view.Diffstat(inv.out, op.Diff{})
	}
	return err
}
