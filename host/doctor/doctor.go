// Package doctor checks that a machine can run Maia, by trying each part, and that its home is sound. It needs no Node.
package doctor

import (
	"context"
	"slices"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/pin"
	"github.com/maiaos/maia/host/worktree"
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
	checks := append([]Check{verdict("git", version, Fail, err), checkTier(ctx)}, checkHome(dir)...)
	if !isAnothers(layout.Home{Dir: dir}) { // trying it would leave files there that its owner cannot read
		checks = slices.Concat(checks, []Check{checkSecrets(ctx, dir)}, checkKeys(ctx, dir), checkDatabase(ctx, dir), checkNode(ctx, dir, executors))
	}
	if anonymous := worktree.CheckIdentity(ctx); err == nil && anonymous != nil {
		checks = append(checks, verdict("git", "", Warn, anonymous))
	}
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

// checkAgent only warns: one agent is enough, and a gateway needs no login.
func checkAgent(manifest executor.Manifest) Check {
	installed, err := pin.Find(manifest.Agent, "")
	login := "signed in"
	if machine.CheckLogin(manifest, machine.LoginFolder(manifest, op.Surroundings{})) != nil {
		login = "no login of its own, so it needs `" + manifest.Login.Command + "` or a gateway"
	}
	return verdict(manifest.Name, installed.Version+", "+login, Warn, err)
}
