package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/projectconfig"
)

// errEnded is for a command that started, and did not exit by itself.
var errEnded = errors.New("it was ended")

// runConfined runs a shell command with what the model's commands get. It ends with the Node.
func (l *Local) runConfined(ctx context.Context, work session.Work, config projectconfig.Config, name, command string, limit time.Duration, output io.Writer) (status *int, err error) {
	defer func() {
		if err != nil && status == nil {
			fmt.Fprintf(output, "\n%v\n", err)
		}
	}()
	p := l.newPlan(work, 0)
	p.folder = l.Home.Session(work.ID).Errand()        // the Session's agent may be live beside it
	defer func() { _ = durable.RemoveAll(p.folder) }() // the next one removes it too
	if err := cmp.Or(durable.RemoveAll(p.folder), p.addGrants(ctx, config), p.addWorktree(ctx), p.addFolders()); err != nil {
		return nil, err
	}
	box, err := p.launch.Sandbox(false, p.gitView...)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the %s reached its limit of %s, so %w", name, limit, errEnded))
	defer cancel()
	cmd := box.Command(ctx, "/bin/sh", "-c", command)
	cmd.Stdout, cmd.Stderr = output, output
	switch err = cmd.Run(); {
	case cmd.ProcessState == nil:
		return nil, cmp.Or(context.Cause(ctx), err)
	case !cmd.ProcessState.Exited():
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", errEnded, err))
	}
	return new(cmd.ProcessState.ExitCode()), err
}
