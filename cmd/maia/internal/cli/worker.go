package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/maiaos/maia/host/worker"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

type workerInput struct {
	Home string `json:"home,omitzero" jsonschema:"the folder for its worktree and caches, which a machine's workers share (default ~/.maia-worker)"`
}

func workerCommand() *Command {
	return command[op.None](op.Spec{
		Name: "worker", Summary: "Run one activation for a Node on another machine. A placement starts it",
		Kind: op.Effect, Risk: op.Reversible, Example: "maia worker --home /var/lib/maia",
	}, func(ctx context.Context, _ *invocation, in workerInput) error {
		user, err := os.UserHomeDir()
		if in.Home == "" && err != nil {
			return op.Errorf(op.BadUsage, "this user has no home folder").Next("give --home")
		}
		folder, err := filepath.Abs(cmp.Or(in.Home, filepath.Join(user, ".maia-worker")))
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		return worker.Run(ctx, home.Dir(folder), os.Getenv(op.EnrolmentVariable))
	})
}
