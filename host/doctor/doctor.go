// Package doctor checks that a machine can run Maia, by trying each part. It needs no Node.
package doctor

import (
	"context"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/node"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// Status is the verdict of one check.
type Status string

// The verdicts. Only Fail means that Maia cannot work.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// lowSpace is about what one agent CLI's snapshot and a few worktrees take.
const lowSpace = 1 << 30

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}

// Run makes every check.
func Run(ctx context.Context, dir home.Dir, executors []executor.Manifest) []Check {
	version, err := worktree.CheckGit(ctx)
	checks := []Check{verdict("git", version, Fail, err), checkTier(ctx), checkHome(dir), checkSecrets(ctx, dir), checkNode(ctx, dir)}
	for _, manifest := range executors {
		if manifest.Agent != nil {
			checks = append(checks, checkAgent(manifest))
		}
		checks = append(checks, checkNeeds(manifest)...)
	}
	return checks
}

func verdict(name, detail string, ifWrong Status, err error) Check {
	if err == nil {
		return Check{Name: name, Status: OK, Detail: detail}
	}
	problem := op.AsError(err)
	return Check{Name: name, Status: ifWrong, Detail: problem.Message, Fix: problem.Hint}
}

func checkHome(dir home.Dir) Check {
	h, err := layout.Create(dir)
	if err == nil {
		_, err = node.ReadSettings(h.Config())
	}
	var disk unix.Statfs_t
	if err == nil {
		err = unix.Statfs(string(h.Dir), &disk)
	}
	free := disk.Bavail * uint64(disk.Bsize)
	detail := fmt.Sprintf("%s, %.1f GiB free", dir, float64(free)/(1<<30))
	if err == nil && free < lowSpace {
		return Check{Name: "home", Status: Warn, Detail: detail, Fix: "free some space, for example with `maia session archive`"}
	}
	return verdict("home", detail, Fail, err)
}

func checkNode(ctx context.Context, dir home.Dir) Check {
	c, err := client.Open(dir)
	var running op.Node
	if err == nil {
		defer c.Close()
		running, err = client.Call(ctx, c, op.NodeStatus, op.None{})
	}
	switch {
	case op.Is(err, op.NoNode):
		return Check{Name: "node", Status: OK, Detail: "not running; `maia run` starts it"}
	case err == nil && running.Version != node.Version():
		return Check{
			Name: "node", Status: Warn, Detail: fmt.Sprintf("the Node is %s, and this command is %s", running.Version, node.Version()),
			Fix: "run `maia node stop`, then `maia node start`",
		}
	}
	return verdict("node", fmt.Sprintf("running as process %d", running.PID), Fail, err)
}

// checkAgent only warns: one agent is enough, and a gateway needs no login.
func checkAgent(manifest executor.Manifest) Check {
	installed, err := pin.Find(manifest.Agent, "")
	login := "signed in"
	if machine.CheckLogin(manifest, machine.LoginFolder(manifest, op.Surroundings{})) != nil {
		login = "no login of its own, so it needs `" + manifest.Login.Command + "` or a gateway"
	}
	return verdict(manifest.Name, installed.Version+", "+login, Warn, err)
}
