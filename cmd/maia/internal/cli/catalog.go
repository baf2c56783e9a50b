package cli

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Command is something that maia can be asked to do. It is declared as an operation is: In is what its command
// line takes, and Out is what --json prints.
type Command struct {
	op.Spec
	run func(context.Context, *invocation, reflect.Value) error
}

// Words is the command as it is typed, without the program's name.
func (c *Command) Words() string { return strings.ReplaceAll(c.Name, ".", " ") }

// Commands lists every command: those that stand alone, and then each noun's verbs by name.
// An operation needs no entry here. One that has none gets the generic command.
func Commands() []*Command { return commandsUntil("") }

// commandsUntil is Commands, but stops at a verb with this name and returns that alone.
// Building the others would add a fortieth to the time of a quick command.
func commandsUntil(name string) []*Command {
	var verbs []*Command
	for _, build := range []func() []*Command{ // the most used first
		sessionCommands, turnCommands, viewedCommands, nodeCommands, remoteCommands, journalCommands, extensionCommands, authoringCommands,
		sourceCommands, swarmCommands, ledgerCommands, unattendedCommands, routineCommands, toolCommands, adoptionCommands, peerCommands,
	} {
		group := build()
		if c := find(group, name); c != nil {
			return []*Command{c}
		}
		verbs = append(verbs, group...)
	}
	for _, spec := range op.All() {
		if !spec.OnlyCallers && find(verbs, spec.Name) == nil {
			verbs = append(verbs, genericCommand(spec))
		}
	}
	slices.SortFunc(verbs, func(a, b *Command) int { return strings.Compare(a.Name, b.Name) })
	return append([]*Command{
		runCommand(), setupCommand(), statusCommand(), dashboardCommand(), monitorCommand(), shortcut(viewed(op.NodeQueue, view.Queue)), shortcut(viewed(op.NodeUsage, view.Usage)),
		doctorCommand(), gcCommand(), mcpCommand(), workerCommand(), callCommand(), completionCommand(), versionCommand(),
	}, verbs...)
}

// viewedCommands are the operations that differ from the generic command only in how their result looks.
func viewedCommands() []*Command {
	return []*Command{
		viewed(op.NodeStatus, view.Node),
		viewed(op.NodeMetrics, view.Metrics),
		viewed(op.NodeResources, view.Resources),
		viewed(op.ApprovalList, view.Approvals),
		viewed(op.ApprovalShow, view.Approval),
		viewed(op.ApprovalApprove, view.Decided),
		viewed(op.ApprovalDeny, view.Decided),
		viewed(op.ApprovalAnswer, view.Decided),
		viewed(op.SessionPurge, view.Purged),
		viewed(op.SessionReview, view.Accepted("Reviewed")),
		viewed(op.SessionWritable, view.Accepted("Allowed edits in")),
		viewed(op.ProjectInit, view.Admitted),
		viewed(op.ProjectAdmit, view.Admitted),
		viewed(op.ProjectSync, view.Projects),
		viewed(op.ProjectList, view.Projects),
		viewed(op.ExecutorList, view.Executors),
		viewed(op.ExecutorApprove, view.Approved),
		viewed(op.ConnectionList, view.Connections),
		viewed(op.ConnectionAdd, view.ConnectionChanged("Added")),
		viewed(op.ConnectionUpdate, view.ConnectionChanged("Updated")),
		viewed(op.ConnectionRemove, view.ConnectionChanged("Removed")),
		viewed(op.SessionShow, view.Session),
		viewed(op.SessionTurns, view.Turns),
		viewed(op.SessionPath, view.Worktree),
		viewed(op.SessionRename, view.Accepted("Renamed")),
		viewed(op.SessionStop, view.Stopped),
		viewed(op.SessionInterrupt, view.Accepted("Interrupting the turn in")),
		viewed(op.SessionCancel, view.Accepted("Cancelled queued work in")),
		viewed(op.SessionUpdate, view.Updated),
		viewed(op.SessionArchive, view.Kept),
		viewed(op.ReceiptList, view.Receipts),
		viewed(op.EventList, view.Events),
		watchCommand(),
	}
}

func find(commands []*Command, name string) *Command {
	if i := slices.IndexFunc(commands, func(c *Command) bool { return c.Name == name }); i >= 0 {
		return commands[i]
	}
	return nil
}

// command declares a command with a body of its own. To add flags to an operation, embed its input in In.
func command[Out, In any](spec op.Spec, run func(context.Context, *invocation, In) error) *Command {
	spec.In, spec.Out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	return &Command{spec, func(ctx context.Context, inv *invocation, input reflect.Value) error {
		in, _ := reflect.TypeAssert[In](input)
		return run(ctx, inv, in)
	}}
}

func viewed[In, Out any](o op.Op[In, Out], render func(*screen.Screen, Out)) *Command {
	return command[Out](*o.Spec, func(ctx context.Context, inv *invocation, in In) error {
		return relay(ctx, inv, o, in, render)
	})
}

// relay runs an operation of any kind, and prints its result or each of its records.
func relay[In, Out any](ctx context.Context, inv *invocation, o op.Op[In, Out], in In, render func(*screen.Screen, Out)) error {
	if o.Kind == op.Stream {
		return stream(ctx, inv, o, in, func(record Out) error { return show(inv, record, render) })
	}
	if inv.allNodes {
		return listEveryNode(ctx, inv, o, in, render)
	}
	result, err := perform(ctx, inv, o, in)
	if err != nil {
		return err
	}
	return show(inv, result, render)
}

func genericCommand(spec *op.Spec) *Command {
	render := view.Generic
	if spec.Kind == op.Stream {
		render = view.GenericRecord
	}
	return &Command{*spec, func(ctx context.Context, inv *invocation, input reflect.Value) error {
		in, err := wire.Marshal(input.Interface())
		if err != nil {
			return err
		}
		return relay(ctx, inv, client.Untyped(spec), in, decoding(spec.Out, render))
	}}
}

// shortcut is a command under its verb alone.
func shortcut(c *Command) *Command {
	short := *c
	_, short.Name, _ = strings.Cut(c.Name, ".")
	short.Example = strings.Replace(c.Example, c.Words(), short.Name, 1)
	return &short
}
