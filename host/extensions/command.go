package extensions

import (
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/sdk/op"
)

// operatorCommand is a command that its extension is allowed to run.
type operatorCommand struct {
	*runner
	argv  []string
	input []byte
}

func (m *Manager) registerCommand() {
	m.registry.Staged(op.CommandRun, registry.Stages[op.CommandRunInput, operatorCommand, op.CommandResult]{
		Prepare: func(_ context.Context, caller admission.Principal, in op.CommandRunInput) (c operatorCommand, err error) {
			if c.runner, err = m.current(caller.Actor); err == nil {
				c.input = in.Input
				c.argv, err = c.Command(in.Setting)
			}
			return c, err
		},
		Begin: func(change *journal.Change, _ admission.Principal, c operatorCommand) error {
			change.About(c.ID)
			return nil
		},
		Perform: performCommand,
		Kept:    func(whole op.CommandResult) op.CommandResult { return op.CommandResult{Status: whole.Status} },
	})
}

// performCommand runs one at a time for each instance, and ends it when the instance is changed or disabled.
func performCommand(ctx context.Context, c operatorCommand) (op.CommandResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.alive, cancel)()
	release, err := acquire(ctx, c.commands)
	if err != nil {
		return op.CommandResult{}, err
	}
	defer release()
	return c.machine.RunAsOperator(ctx, c.argv, c.input)
}
