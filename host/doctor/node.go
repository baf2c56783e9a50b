package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// answerLimit is far more than a Node under load takes to give its status.
const answerLimit = 5 * time.Second

func checkNode(ctx context.Context, dir home.Dir) []Check {
	c, err := client.Open(dir)
	var running op.Node
	if err == nil {
		defer c.Close()
		asking, cancel := context.WithTimeout(ctx, answerLimit)
		defer cancel()
		running, err = c.Call(asking, op.NodeStatus, op.None{})
	}
	h := layout.Home{Dir: dir}
	check := verdict("node", fmt.Sprintf("running as process %d", running.PID), Fail, err)
	switch {
	case op.Is(err, op.NoNode) && daemon.Answers(ctx, dir), op.Is(err, op.Unauthenticated):
		check = Check{"node", Fail, "it runs, but " + dir.Token() + " is gone or is not its token", endIt(h)}
	case op.Is(err, op.NoNode) && daemon.WasKilled(dir):
		check = Check{"node", Warn, "the last one was killed or crashed, and its agents may still be running", "run `maia node start`, which takes them over"}
	case op.Is(err, op.NoNode):
		check = Check{"node", OK, "not running; `maia run` starts it", ""}
	case errors.Is(err, context.DeadlineExceeded):
		check = Check{"node", Fail, fmt.Sprintf("it has not answered in %s, so it is suspended or stuck", answerLimit), endIt(h)}
	case err == nil && running.Version != node.Version():
		check = Check{"node", Warn, fmt.Sprintf("the Node is %s, and this command is %s", running.Version, node.Version()), "run `maia node restart`"}
	case err == nil && running.Stopping:
		check = Check{"node", Warn, fmt.Sprintf("it is stopping, and waits for %d running turns", running.Running), "run `maia node stop --now` to interrupt them"}
	}
	checks := []Check{check}
	if said, _ := os.ReadFile(h.Stderr()); bytes.Contains(said, []byte("\ngoroutine ")) { // no file, no crash
		checks = append(checks, Check{"node", Warn, "a Node has crashed, which is a fault in Maia", "report it with " + h.Stderr() + ", then remove that file"})
	}
	if err == nil {
		checks = append(checks, checkState(ctx, c, h)...)
	}
	return checks
}

// endIt names the signal, since SIGTERM would interrupt the running turns, and a suspended Node would not take it.
func endIt(h layout.Home) string {
	return "`kill -9` the process that " + h.Log() + " last names as ready, then run `maia node start`; no turn is lost"
}
