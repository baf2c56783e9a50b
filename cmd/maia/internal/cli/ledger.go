package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
)

// PlanFile is the JSONC form of a plan.
type PlanFile struct {
	jsonc.Header
	op.Plan
}

func ledgerCommands() []*Command {
	return []*Command{
		command[op.Run](*op.LedgerWait.Spec, func(ctx context.Context, inv *invocation, in op.LedgerWaitInput) error { return inv.followRun(ctx, in) }),
		viewed(op.LedgerStart, view.RunChanged("Started")),
		viewed(op.LedgerRetry, view.RunChanged("Retrying")),
		viewed(op.LedgerCancel, view.RunChanged("Cancelling")),
		viewed(op.LedgerList, view.Runs),
		viewed(op.LedgerShow, view.Run),
		viewed(op.LedgerQuestions, view.RunQuestions),
		viewed(op.LedgerAnswer, view.RunChanged("Answered in")),
	}
}

// runPlan takes the command line's agent for each Task that names none.
func runPlan(ctx context.Context, inv *invocation, in runInput) error {
	if in.Prompt+in.FromFile != "" || in.Role != "" || in.Label != nil || in.Attach != nil || in.IncludeDirty || in.HostAuthority || in.Merge {
		return usageError("run", "--plan goes with no prompt, and no --from-file, --role, --label, --attach, --merge, --include-dirty or --host-authority")
	}
	var file PlanFile
	if err := readJSONC(in.Plan, &file); err != nil {
		return err
	}
	file.Title, file.Base = cmp.Or(in.Title, file.Title, filepath.Base(in.Plan)), cmp.Or(in.Base, file.Base)
	file.Default(op.Assignment{Agent: in.Agent, Executor: in.Executor, Connection: in.Connection, Model: in.Model, Effort: in.Effort, ReadOnly: in.ReadOnly, Placement: in.Placement, Aim: in.Aim})
	inv.trapInterrupts()
	start := op.LedgerStartInput{Project: in.Project, Plan: file.Plan, Surroundings: in.Surroundings}
	started, err := callApproving(ctx, inv, op.LedgerStart, start, inv.commandID)
	switch {
	case err != nil:
		return err
	case in.Detach && !inv.wasInterrupted():
		return show(inv, runResult{Run: &op.Run{Run: started.Run, State: op.WorkRunning}}, func(s *screen.Screen, _ runResult) {
			view.RunChanged("Started")(s, started)
		})
	}
	inv.note("Run %s, with %s.", view.Short(started.Run), view.Count(len(file.Tasks), "Task"))
	defer inv.onInterrupt(func() {
		if _, err := call(ctx, inv, op.LedgerCancel, op.TaskRef{RunRef: started}, ""); err != nil {
			inv.note("The Run could not be cancelled: %v", err)
		}
	})()
	ended, err := inv.awaitRun(ctx, op.LedgerWaitInput{RunRef: started, Patient: true})
	if err != nil {
		return err
	}
	return cmp.Or(show(inv, runResult{Run: &ended}, func(s *screen.Screen, _ runResult) { view.Run(s, ended) }), runError(ended))
}

func (inv *invocation) awaitRun(ctx context.Context, in op.LedgerWaitInput) (op.Run, error) {
	_, err := lastRecord(ctx, inv, op.LedgerWait, in, func(now op.RunSummary) {
		if len(now.Needs) > 0 {
			inv.note("%s; %s for you: maia status", now.Summary, view.Count(len(now.Needs), "Task")+" waiting")
		} else if now.State == op.WorkRunning {
			inv.note("%s", now.Summary)
		}
	})
	if err != nil {
		return op.Run{}, err
	}
	return query(ctx, inv, op.LedgerShow, op.LedgerShowInput{RunRef: in.RunRef})
}

func (inv *invocation) followRun(ctx context.Context, in op.LedgerWaitInput) error {
	run, err := inv.awaitRun(ctx, in)
	if err != nil {
		return err
	}
	return cmp.Or(show(inv, run, view.Run), runError(run))
}

// runError says why a Run is not done, and is nil for one that is.
func runError(run op.Run) error {
	switch short := view.Short(run.Run); {
	case run.State == op.WorkDone:
		return nil
	case run.State != op.WorkRunning:
		return op.Errorf(op.Failed, "Run %s is %s: %s", short, run.State, run.Summary).Next("go on with `maia ledger retry %s`", short)
	case len(run.Needs) > 0:
		return op.Errorf(op.Timeout, "Run %s needs a person", short).Next("see `maia approval list` and `maia ledger questions`, and wait again")
	default:
		return op.Errorf(op.Timeout, "Run %s is still running: %s", short, run.Summary).Next("wait again")
	}
}
