package cli

import (
	"context"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// callApproving runs a command that gives agents work. It asks once for each that is not approved yet.
func callApproving[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In, commandID string) (Out, error) {
	for approved := map[string]bool{}; ; {
		result, err := call(ctx, inv, o, in, commandID)
		executor := unapproved(err)
		if executor == "" || approved[executor] {
			return result, err
		}
		approved[executor] = true
		if err := inv.approve(ctx, executor); err != nil {
			return result, err
		}
		if inv.wasInterrupted() {
			return result, op.Errorf(op.Failed, "interrupted before any work began").Next("run the command again")
		}
	}
}

// unapproved returns the executor whose agent CLI a refusal wants approved, or nothing for any other outcome.
func unapproved(err error) string {
	if !op.Is(err, op.NotApproved) {
		return ""
	}
	return op.AsError(err).Subject
}

// approve has the person approve an executor's installed agent CLI.
func (inv *invocation) approve(ctx context.Context, executor string) error {
	if !inv.yes && !inv.canAsk() {
		return op.Errorf(op.ConfirmationRequired, "the installed %s is not approved yet, and there is no terminal to ask at", executor).
			About(executor).Next("add --yes, or see what would be approved: %s --dry-run", view.ApproveCommand(executor))
	}
	in := op.ExecutorApproveInput{Executor: executor, Surroundings: inv.surroundings()}
	confirmation, err := inv.confirmation(previewer(ctx, inv, op.ExecutorApprove, in))
	if err != nil {
		return err
	}
	pin, err := call(ctx, inv, op.ExecutorApprove, in, "", client.WithConfirmation(confirmation))
	if err == nil && inv.yes && !inv.json { // nobody saw the preview
		view.Approved(inv.err, pin)
		inv.err.Line()
		return inv.err.Flush()
	}
	return err
}

// surroundings is the part of this shell's environment that the Node needs. One on another machine has only its own.
func (inv *invocation) surroundings() (s op.Surroundings) {
	if inv.node.remote != nil {
		return s
	}
	names := slices.Concat([]string{"PATH"}, op.UserVariables, op.SourceVariables)
	for _, manifest := range inv.manifests() {
		if manifest.Login != nil {
			names = append(names, manifest.Login.HomeVariable)
		}
	}
	for _, name := range names {
		if value := os.Getenv(name); value != "" && utf8.ValidString(value) {
			s.Shell = append(s.Shell, name+"="+value)
		}
	}
	return s
}

// relayApproving has an agent CLI approved on the way, for work that will need it later.
func relayApproving[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In, render func(*screen.Screen, Out)) error {
	for approved := map[string]bool{}; ; {
		err := relay(ctx, inv, o, in, render)
		executor := unapproved(err)
		if executor == "" || approved[executor] || inv.dryRun {
			return err
		}
		approved[executor] = true
		if err := inv.approve(ctx, executor); err != nil {
			return err
		}
	}
}
