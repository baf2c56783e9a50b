package machine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/sdk/op"
)

const setupAttempts = 3

// SetUp implements runner.Machine.
func (l *Local) SetUp(ctx context.Context, work session.Work, progress runner.Progress) error {
	config, err := l.Config(ctx, work.Project)
	if err != nil || config.Setup == "" && config.Copy == nil {
		return err
	}
	tree, release, err := l.Tree(ctx, work)
	if err != nil {
		return err
	}
	// The record names what was run, so a newly admitted setup runs too.
	recipe := fmt.Sprintf("%q %q", config.Copy, config.Setup)
	done := tree.Prepared() == recipe
	if !done {
		err = tree.CopyIgnored(ctx, config.Copy)
	}
	if release(); done || err != nil {
		return err
	}
	if config.Setup != "" {
		if err := l.attemptSetup(ctx, work, config, progress); err != nil {
			return err
		}
	}
	return tree.MarkPrepared(recipe)
}

func (l *Local) attemptSetup(ctx context.Context, work session.Work, config projectconfig.Config, progress runner.Progress) error {
	leave, err := l.Setups.Enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	work.ReadOnly = false
	for range setupAttempts {
		item := op.Item{ID: store.NewID("setup"), Kind: op.CommandItem, Command: config.Setup}
		progress.Began(item)
		output := new(tail)
		status, err := l.runConfined(ctx, work, config, "setup", config.Setup, l.Setups.limit, output)
		item.Text, item.Truncated, item.ExitCode, item.Failed = string(output.kept), output.cut, status, err != nil
		if err := cmp.Or(progress.Item(item), ctx.Err()); err != nil {
			return err
		}
		if err == nil {
			return nil
		}
	}
	return &op.Failure{
		Reason: op.SetupFailed, Message: fmt.Sprintf("the Project's setup failed %d times", setupAttempts),
		Hint: fmt.Sprintf("read `maia session log %s --full`, correct %s, run `maia project admit`, and send the prompt again", work.Short(), projectconfig.File),
	}
}

// tail keeps the end of a command's output, which is where a build says what went wrong.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	if t.kept = append(t.kept, data...); len(t.kept) > op.MaxItemBytes {
		t.kept, t.cut = append(t.kept[:0], t.kept[len(t.kept)-op.MaxItemBytes/2:]...), true
	}
	return len(data), nil
}
