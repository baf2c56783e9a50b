package machine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/sdk/excerpt"
	"github.com/maiaos/maia/sdk/op"
)

// Lane bounds one kind of command that the Node runs for Sessions: how many at once, and for how long each.
type Lane struct {
	slots chan struct{}
	Limit time.Duration
}

// NewLane returns one with so many slots.
func NewLane(slots int, limit time.Duration) Lane { return Lane{make(chan struct{}, slots), limit} }

// Enter waits for a slot.
func (l Lane) Enter(ctx context.Context) (leave func(), err error) {
	select {
	case l.slots <- struct{}{}:
		return func() { <-l.slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// The statuses with which a shell says that it could not run a program.
const notExecutable, notFound = 126, 127

// Check runs a check in a Session's worktree, for a caller that has entered Checks. unstarted is why it could not start.
func (l *Local) Check(ctx context.Context, work session.Work, command string) (run op.CheckRun, unstarted string) {
	job, err := l.Job(ctx, work)
	if err != nil {
		return op.CheckRun{Command: command}, err.Error()
	}
	return l.CheckJob(ctx, job, command)
}

// CheckJob is Check, with no store.
func (s *Site) CheckJob(ctx context.Context, job Job, command string) (run op.CheckRun, unstarted string) {
	output := excerpt.Ends(op.MaxCheckOutputBytes)
	status, err := s.runConfined(ctx, job, "check", command, s.Checks.Limit, output)
	run = op.CheckRun{Command: command, ExitCode: status, Output: output.String()}
	switch {
	case status != nil && (*status == notExecutable || *status == notFound):
		lines := strings.Split(strings.TrimSpace(run.Output), "\n")
		unstarted = fmt.Sprintf("it exited %d: %.200s", *status, s.Mask.Apply(lines[len(lines)-1]))
	case status == nil && !errors.Is(err, errEnded):
		unstarted = err.Error()
	}
	return run, unstarted
}
