package cli

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"reflect"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// AgentFile is the JSONC form of an Agent's definition.
type AgentFile struct {
	jsonc.Header
	op.AgentDefinition
}

type definitionFile struct {
	File string `json:"file,omitzero" jsonschema:"a JSONC file with the whole definition; flags go on top of it"`
}

type agentCreateInput struct {
	op.AgentCreateInput
	definitionFile
}

type agentReviseInput struct {
	op.AgentReviseInput
	definitionFile
}

// swarmCommands define Agents, bound them, and reach their mailboxes.
func swarmCommands() []*Command {
	return []*Command{
		command[op.AgentSummary](*op.AgentCreate.Spec, func(ctx context.Context, inv *invocation, in agentCreateInput) error {
			if err := in.readUnder(&in.AgentDefinition); err != nil {
				return err
			}
			return relay(ctx, inv, op.AgentCreate, in.AgentCreateInput, view.AgentChanged("Created"))
		}),
		command[op.AgentSummary](*op.AgentRevise.Spec, func(ctx context.Context, inv *invocation, in agentReviseInput) error {
			if err := in.readUnder(&in.AgentDefinition); err != nil {
				return err
			}
			in.Replace = in.Replace || in.File != ""
			return relay(ctx, inv, op.AgentRevise, in.AgentReviseInput, view.AgentChanged("Revised"))
		}),
		command[op.Project](*op.ProjectGuard.Spec, guard),
		command[op.Awaited](*op.SessionAwait.Spec, awaitSessions),
		viewed(op.AgentDisable, view.AgentChanged("Disabled")),
		viewed(op.AgentList, view.Agents),
		viewed(op.MessageSend, view.Sent("Sent")),
		viewed(op.MessageAck, view.Sent("Closed")),
		viewed(op.MessageRetry, view.Sent("Delivering again")),
		viewed(op.MessageInbox, view.Inbox),
		viewed(op.SessionLabel, view.Accepted("Labelled")),
		viewed(op.SessionPeers, view.Peers),
		viewed(op.HoldAdd, view.HoldChanged("Holding")),
		viewed(op.HoldRelease, view.HoldChanged("Released")),
		viewed(op.HoldList, view.Holds),
		viewed(op.LeaseRelease, func(s *screen.Screen, _ op.None) { s.Line(screen.Plain.Of("Released the lease.")) }),
	}
}

// readUnder fills in from the file what the flags have not set.
func (f definitionFile) readUnder(flags *op.AgentDefinition) error {
	if f.File == "" {
		return nil
	}
	var file AgentFile
	if err := readJSONC(f.File, &file); err != nil {
		return err
	}
	if reflect.ValueOf(file.AgentDefinition).IsZero() {
		return op.Errorf(op.Invalid, "%s defines nothing", f.File).Next("write the definition in it, or leave out --file")
	}
	set, err := wire.Marshal(*flags)
	*flags = file.AgentDefinition
	return cmp.Or(err, json.Unmarshal(set, flags))
}

func guard(ctx context.Context, inv *invocation, in op.ProjectGuardInput) error {
	if in.GuardChanges == (op.GuardChanges{}) {
		return relay(ctx, inv, op.ProjectShow, in.ProjectRef, view.Guard)
	}
	return relay(ctx, inv, op.ProjectGuard, in, view.Guard)
}

func awaitSessions(ctx context.Context, inv *invocation, in op.SessionAwaitInput) error {
	awaited, err := lastRecord(ctx, inv, op.SessionAwait, in, func(now op.Awaited) {
		if now.Sessions == nil {
			inv.note("%s", now.Summary)
		}
	})
	if err == nil {
		err = show(inv, awaited, view.Awaited)
	}
	if err == nil && awaited.TimedOut {
		return op.Errorf(op.Timeout, "after %s, %s", in.Timeout, awaited.Summary).Next("wait again")
	}
	return err
}
