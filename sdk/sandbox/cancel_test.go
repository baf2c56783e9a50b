package sandbox_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func TestASandboxThatIsCancelledWhileItIsBuiltLeavesNothing(t *testing.T) {
	need.Sandbox(t)
	for delay := time.Duration(0); delay < 10*time.Millisecond; delay += 500 * time.Microsecond {
		ctx, cancel := context.WithCancel(t.Context())
		cmd, err := sandbox.Command(ctx, sandbox.Spec{Dir: "/"}, "/bin/sleep", "20")
		if err != nil {
			t.Fatal(err)
		}
		// Wait returns once nothing holds this pipe, so a survivor shows as the whole sleep.
		cmd.Stdout = io.Discard
		began := time.Now()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(delay, cancel)
		if cmd.Wait() == nil || time.Since(began) >= 20*time.Second {
			t.Fatalf("cancelled after %s, the command ran to its end", delay)
		}
	}
}
