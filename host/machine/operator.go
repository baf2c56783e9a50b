package machine

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"time"

	"github.com/maiaos/maia/sdk/excerpt"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// tethered leaves a watcher in the command's process group, which ends the group once descriptor 3 is closed: when the
// command is over, or the Node is gone. The command's words are arguments, which the shell does not read.
const tethered = `( (read -r _ <&3; kill -s KILL 0) & ) </dev/null >/dev/null 2>&1; exec "$@" 3<&-`

// RunAsOperator runs a command that the operator wrote, unconfined, in their home folder.
func (l *Local) RunAsOperator(ctx context.Context, argv []string, input []byte) (op.CommandResult, error) {
	watched, tether, err := os.Pipe()
	if err != nil {
		return op.CommandResult{}, err
	}
	defer watched.Close()
	defer tether.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, op.MaxCommandSeconds*time.Second,
		op.Errorf(op.Timeout, "the command was ended at its limit of %d s", op.MaxCommandSeconds).Next("set one that ends sooner"))
	defer cancel()
	output := excerpt.Ends(op.MaxCommandOutputBytes)
	cmd := sandbox.Group(ctx, append([]string{"/bin/sh", "-c", tethered, "maia"}, argv...)...)
	cmd.Dir = cmp.Or(os.Getenv("HOME"), "/")
	cmd.Env = append(agentEnv("", cmd.Dir, os.TempDir()), desktopEnv()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles, cmd.WaitDelay = bytes.NewReader(input), output, output, []*os.File{watched}, time.Second
	switch err := cmd.Run(); {
	case cmd.ProcessState != nil && cmd.ProcessState.Exited():
		return op.CommandResult{Status: cmd.ProcessState.ExitCode(), Output: l.Mask.Apply(output.String())}, nil
	case op.Is(context.Cause(ctx), op.Timeout):
		return op.CommandResult{}, context.Cause(ctx)
	default:
		return op.CommandResult{}, op.Errorf(op.Failed, "the command did not run to its end: %v", err).Next("try it in a shell")
	}
}
