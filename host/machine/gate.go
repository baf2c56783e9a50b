package machine

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/worktree"
	"github.com/maiaos/maia/sdk/excerpt"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// CommandGate is a Routine's gate command, and where it runs.
type CommandGate struct {
	// Owner is the Routine, which has a folder as a Session does.
	Owner                     string
	Project                   op.Project
	Base, SearchPath, Command string
}

// Gate runs a command in the sandbox, among the Project's committed files, with what it decides on as its input.
func (l *Local) Gate(ctx context.Context, gate CommandGate, in op.GateInput) (op.Verdict, error) {
	work := session.Work{ID: gate.Owner, Project: gate.Project.ID, Root: gate.Project.Path, SearchPath: gate.SearchPath, ReadOnly: true}
	job, unparsed := l.Job(ctx, work)
	folders := l.Home.Session(gate.Owner)
	commit, err := worktree.Repo{Root: gate.Project.Path, GitDir: gate.Project.GitDir}.Export(ctx, gate.Base, folders.Worktree(), folders.Git())
	if err := cmp.Or(unparsed, err); err != nil {
		return op.Verdict{}, err
	}
	job.Config.Env = maps.Collect(maps.All(job.Config.Env))
	job.Config.Env["MAIA_COMMIT"] = commit
	p := l.newPlan(job, executor.Launch{}, 0)
	output, complaints := excerpt.Ends(op.MaxGateOutputBytes), excerpt.Ends(512)
	status, err := p.runErrand(ctx, errand{"gate", gate.Command, op.MaxCallSeconds * time.Second, bytes.NewReader(store.Encode(in)), output, complaints})
	switch {
	case status != nil && *status != 0:
		return op.Verdict{}, op.Errorf(op.Failed, "it exited %d: %s", *status, strings.TrimSpace(complaints.String()))
	case err != nil:
		return op.Verdict{}, op.Errorf(op.Failed, "%v", err)
	case output.Cut():
		return op.Verdict{}, op.Errorf(op.TooLarge, "it printed more than 64 KiB").Next("print less")
	}
	said := strings.TrimSpace(l.Mask.Apply(output.String()))
	return op.Verdict{Fire: said != "", Output: said}, nil
}
