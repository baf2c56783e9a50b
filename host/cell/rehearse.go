package cell

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

const rehearsalLimit = 20 * time.Second

// Rehearse does what a plugin will: from within the tier's cell, it opens a sandbox and uses its proxy.
// It takes several processes, so a launch relies on Probe. The program must call sandbox.Enter.
func Rehearse(ctx context.Context, tier op.Tier) error {
	ctx, cancel := context.WithTimeout(ctx, rehearsalLimit)
	defer cancel()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, sandbox.SelfTestArg)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	if tier == op.Cell {
		bwrap, _ := exec.LookPath("bwrap") // without it, Command names the fix
		spec := sandbox.Spec{Dir: "/", Env: cmd.Env, Mounts: []sandbox.Mount{{Path: self}, {Path: bwrap}}}
		if cmd, err = sandbox.Command(ctx, spec, cmd.Args...); err != nil {
			return err
		}
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return op.Errorf(op.Unavailable, "a sandbox with its proxy does not work here: %s (%v)", strings.TrimSpace(string(output)), err).
			Next("%s", sandbox.Fix())
	}
	return nil
}
