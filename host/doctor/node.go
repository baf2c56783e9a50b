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
	"github.com/maiaos/maia/host/service"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// answerLimit is far more than a Node under load takes to give its status.
const answerLimit = 5 * time.Second

func checkNode(ctx context.Context, dir home.Dir, executors []executor.Manifest) []Check {
	c, err := client.Open(dir)
	var running op.Node
	if err == nil {
		defer c.Close()
		asking, cancel := context.WithTimeout(ctx, answerLimit)
		defer cancel()
		running, err = c.Call(asking, op.NodeStatus, op.None{})
	}
	h := layout.Home{Dir: dir}
	last, managed := daemon.ReadLast(h), service.Of(dir).Installed()
	if op.Is(err, op.NoNode) {
		if err := daemon.CutOff(ctx, dir); err != nil {
			return []Check{verdict("node", "", Fail, err)}
		}
	}
	check := verdict("node", fmt.Sprintf("running as process %d", running.PID), Fail, err)
	switch {
	case op.Is(err, op.NoNode) && daemon.Answers(ctx, dir), op.Is(err, op.Unauthenticated):
		check = Check{"node", Fail, "it runs, but " + dir.Token() + " is gone or is not its token", last.HowToEnd()}
	case op.Is(err, op.NoNode) && managed: // a service that is stopped leaves its agents, as a kill does
		check = Check{"node", Warn, "its service is not running, so no Routine fires", "run `maia node start`, which takes over any agents; if maia has moved, run `maia node service install`"}
	case op.Is(err, op.NoNode) && daemon.WasKilled(dir):
		check = Check{"node", Warn, "the last one was killed or crashed, and its agents may still be running", "run `maia node start`, which takes them over"}
	case op.Is(err, op.NoNode):
		check = Check{"node", OK, "not running; `maia run` starts it", ""}
	case errors.Is(err, context.DeadlineExceeded):
		check = Check{"node", Fail, fmt.Sprintf("it has not answered in %s, so it is suspended or stuck", answerLimit), last.HowToEnd()}
	case err == nil && running.Version != node.Version():
		check = Check{"node", Warn, fmt.Sprintf("the Node is %s, and this command is %s", running.Version, node.Version()), "run `maia node restart`"}
		if managed {
			check.Fix += "; if the service has another maia than this one, run `maia node service install` first"
		}
	case err == nil && running.Stopping:
		check = Check{"node", Warn, fmt.Sprintf("it is stopping, and waits for %d running turns", running.Running), "run `maia node stop --now` to interrupt them"}
	}
	checks := []Check{check}
	if failure := last.Failure; op.Is(err, op.NoNode) && failure != nil {
		if failure.Code == op.Internal { // whose hint leads back here
			failure.Hint = "read " + h.Log()
		}
		checks = append(checks, Check{"node", Warn, "the last one failed: " + failure.Message, failure.Hint + "; then run `maia node start`"})
	}
	if os.Getenv("MAIA_TOKEN") != "" {
		checks = append(checks, Check{"node", Warn, "MAIA_TOKEN is set, so commands have only that credential's rights", "unset it to act as the operator"})
	}
	if saved, unsaved := os.Stat(h.Config()); err == nil && unsaved == nil && saved.ModTime().After(running.StartedAt) {
		checks = append(checks, Check{"node", Warn, h.Config() + " has changed since the Node read it", "run `maia node restart`"})
	}
	if said, _ := os.ReadFile(h.Stderr()); bytes.Contains(said, []byte("\ngoroutine ")) { // no file, no crash
		checks = append(checks, Check{"node", Warn, "a Node has crashed, which is a fault in Maia", "report it with " + h.Stderr() + ", then remove that file"})
	}
	if err == nil {
		checks = append(checks, checkState(ctx, c, h, executors)...)
	}
	return checks
}
