package conformance

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// WantLimitThatResets wants a spent quota to fail a turn with the time that the endpoint gave.
func (s *Session) WantLimitThatResets() {
	const wait = 10 * time.Minute
	start := time.Now()
	turn := s.Begin(fmt.Sprint(";; fail limit-in ", wait.Seconds()))
	failure := turn.Fails()
	refused := failure.ResetsAt.Add(-wait)
	turn.Want(failure.Reason == op.UsageLimit && refused.After(start) && time.Until(refused) <= time.Second, "a usage limit that ends in "+wait.String())
}

// Failures wants a reason for each way to fail in a script. They run all at once, since they mostly wait for retries.
// It is skipped under -short.
func Failures(t *testing.T, subject Subject, reasons map[string]op.Reason) {
	need.Time(t)
	var group sync.WaitGroup
	for how, reason := range reasons {
		group.Go(func() {
			t.Run(how, func(t *testing.T) {
				turn := NewSession(t, subject).Begin(";; fail " + how)
				turn.Want(turn.Fails().Reason == reason, "the reason "+string(reason))
			})
		})
	}
	group.Wait()
}
