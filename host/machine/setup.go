package machine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/sdk/excerpt"
	"github.com/maiaos/maia/sdk/op"
)

const setupAttempts = 3

// SetUp copies in the Project's ignored files and runs its setup command. It does so once for each checkout.
func (l *Local) SetUp(ctx context.Context, work session.Work, progress runner.Progress) error {
	job, err := l.Job(ctx, work)
	if err != nil {
		return err
	}
	return l.SetUpJob(ctx, job, progress)
}

// SetUpJob is SetUp, with no store.
func (s *Site) SetUpJob(ctx context.Context, job Job, progress runner.Progress) error {
	config := job.Config
	if config.Setup == "" && config.Copy == nil {
		return nil
	}
	tree, release, err := s.Hold(ctx, job.Work)
	if err != nil {
		return err
	}
	// The record names what was run, so a newly admitted setup runs too.
	recipe := fmt.Sprintf("%q %q", config.Copy, config.Setup)
	done := tree.Prepared() == recipe
	if !done {
		err = tree.CopyIgnored(ctx, config.Copy)
	}
	release()
	if done || err != nil {
		return err
	}
	if config.Setup != "" {
		if err := s.attemptSetup(ctx, job, progress); err != nil {
			return err
		}
	}
	return tree.MarkPrepared(recipe)
}

func (s *Site) attemptSetup(ctx context.Context, job Job, progress runner.Progress) error {
	leave, err := s.Setups.Enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	job.Work.ReadOnly = false
	for range setupAttempts {
		item := op.Item{ID: store.NewID("setup"), Kind: op.CommandItem, Command: job.Config.Setup}
		progress.Began(item)
		output := excerpt.Ends(op.MaxItemBytes / 2)
		status, err := s.runConfined(ctx, job, "setup", item.Command, s.Setups.Limit, output)
		item.Text, item.Truncated, item.ExitCode, item.Failed = output.String(), output.Cut(), status, err != nil
		if err := cmp.Or(progress.Item(item), ctx.Err()); err != nil {
			return err
		}
		if err == nil {
			return nil
		}
	}
	return &op.Failure{
		Reason: op.SetupFailed, Message: fmt.Sprintf("the Project's setup failed %d times", setupAttempts),
		Hint: fmt.Sprintf("read `maia session log %s --full`, correct %s, run `maia project admit`, and send the prompt again", job.Work.Short(), projectconfig.File),
	}
}
