package agentio

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// WithStartLimit bounds the wait for an agent's first answers. A minute outlasts the 30 s for which one agent may
// wait while another prepares their shared folder.
func WithStartLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, time.Minute, errors.New("it did not answer within a minute"))
}

// LaunchFailure types an error from before the first turn, when no work can have been lost.
func LaunchFailure(title string, err error) *op.Failure {
	if failure, ok := errors.AsType[*op.Failure](err); ok && failure.Reason != op.ExecutorLost {
		return failure
	}
	failure := &op.Failure{Reason: op.LaunchFailed, Message: title + " did not start: " + err.Error(), Hint: "run `maia doctor`"}
	if strings.Contains(failure.Message, "bwrap:") || strings.Contains(failure.Message, "sandbox-exec:") {
		failure.Reason = op.SandboxFailed
	}
	return failure
}
