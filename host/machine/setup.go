package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/sdk/op"
)

const (
	setupAttempts = 3
	setupLimit    = 15 * time.Minute // for each attempt
)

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
	for range setupAttempts {
		item := op.Item{ID: store.NewID("setup"), Kind: op.CommandItem, Command: config.Setup}
		progress.Began(item)
		output := new(tail)
		status, err := l.runSetup(ctx, work, config, output)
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

// runSetup gives the command what the model's commands get, and a worktree that it can write. It ends with the Node.
func (l *Local) runSetup(ctx context.Context, work session.Work, config projectconfig.Config, output io.Writer) (status *int, err error) {
	defer func() {
		if err != nil && status == nil {
			fmt.Fprintf(output, "\n%v\n", err)
		}
	}()
	work.ReadOnly = false
	p := l.newPlan(work, 0)
	defer func() { _ = durable.RemoveAll(p.folder) }() // the launch that follows removes it too
	if err := cmp.Or(p.addGrants(ctx, config), p.addWorktree(ctx), p.addFolders()); err != nil {
		return nil, err
	}
	box, err := p.launch.Sandbox(false, p.gitView...)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, setupLimit, errors.New("the setup was ended at its limit of 15 minutes"))
	defer cancel()
	cmd := box.Command(ctx, "/bin/sh", "-c", config.Setup)
	cmd.Stdout, cmd.Stderr = output, output
	if err = cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return new(cmd.ProcessState.ExitCode()), err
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
