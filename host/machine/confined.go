package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/executor"
)

// errEnded is for a command that started, and did not exit by itself.
var errEnded = errors.New("it was ended")

// errand is a shell command that the Node runs by itself.
type errand struct {
	name, command string
	limit         time.Duration
	in            io.Reader
	out, err      io.Writer
}

// runConfined runs a shell command in a Session's worktree.
func (s *Site) runConfined(ctx context.Context, job Job, name, command string, limit time.Duration, output io.Writer) (status *int, err error) {
	p := s.newPlan(job, executor.Launch{}, 0)
	if err = p.addWorktree(ctx); err == nil {
		status, err = p.runErrand(ctx, errand{name, command, limit, nil, output, output})
	}
	if err != nil && status == nil {
		fmt.Fprintf(output, "\n%v\n", err)
	}
	return status, err
}

// runErrand gives a command what the model's commands get. It ends with the Node.
func (p *plan) runErrand(ctx context.Context, e errand) (status *int, err error) {
	p.folder = p.Home.Session(p.Work.ID).Errand()      // the Session's agent may be live beside it
	defer func() { _ = durable.RemoveAll(p.folder) }() // the next one removes it too
	if err := cmp.Or(durable.RemoveAll(p.folder), p.addGrants(), p.addFolders()); err != nil {
		return nil, err
	}
	box, err := p.launch.Sandbox(false, p.gitView...)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, e.limit, fmt.Errorf("the %s reached its limit of %s, so %w", e.name, e.limit, errEnded))
	defer cancel()
	cmd := box.Command(ctx, "/bin/sh", "-c", e.command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = e.in, e.out, e.err
	switch err = cmd.Run(); {
	case cmd.ProcessState == nil:
		return nil, cmp.Or(context.Cause(ctx), err)
	case !cmd.ProcessState.Exited():
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", errEnded, err))
	}
	return new(cmd.ProcessState.ExitCode()), err
}
