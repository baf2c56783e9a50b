package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

type eventTypes struct {
	Type []string `json:"type,omitzero" jsonschema:"an event type, as NAME for any data or as NAME=FILE with a JSON Schema"`
}

type sourceAddInput struct {
	op.SourceAddInput
	eventTypes
}

type sourceUpdateInput struct {
	op.SourceUpdateInput
	eventTypes
}

func sourceCommands() []*Command {
	return []*Command{
		command[op.SourceChanged](*op.SourceAdd.Spec, func(ctx context.Context, inv *invocation, in sourceAddInput) error {
			if err := in.addTo(&in.SourceSpec); err != nil {
				return err
			}
			return relay(ctx, inv, op.SourceAdd, in.SourceAddInput, view.SourceChanged("Added"))
		}),
		command[op.SourceChanged](*op.SourceUpdate.Spec, func(ctx context.Context, inv *invocation, in sourceUpdateInput) error {
			if err := in.addTo(&in.SourceSpec); err != nil {
				return err
			}
			return relay(ctx, inv, op.SourceUpdate, in.SourceUpdateInput, view.SourceChanged("Updated"))
		}),
		command[op.Ingested](*op.EventIngest.Spec, ingest),
		viewed(op.SourceRotate, view.SourceChanged("Rotated the credential of")),
		viewed(op.SourceRemove, view.SourceChanged("Removed")),
		viewed(op.SourceList, view.Sources),
		viewed(op.SourceShow, view.Source),
		viewed(op.SourceEvents, view.SourceEvents),
	}
}

func (t eventTypes) addTo(spec *op.SourceSpec) (err error) {
	for _, given := range t.Type {
		if spec.Events == nil {
			spec.Events = map[string]op.JSON{}
		}
		name, file, described := strings.Cut(given, "=")
		if spec.Events[name] = op.JSON("{}"); described {
			if spec.Events[name], err = readDocument(file); err != nil {
				return err
			}
		}
	}
	return nil
}

// ingest takes data that is piped in, which would otherwise be lost without a word.
func ingest(ctx context.Context, inv *invocation, in op.EventIngestInput) error {
	if in.Data == nil && !inv.stdin.terminal && inv.stdin.holds == "" {
		text, err := inv.stdin.read("data")
		if err := cmp.Or(err, decodeData(text, &in.Data)); err != nil {
			return err
		}
	}
	return relay(ctx, inv, op.EventIngest, in, view.Ingested)
}

func decodeData(text string, into *op.JSON) error {
	if refusal := wire.UnmarshalInput([]byte(text), into); refusal != nil {
		return refusal.Next("give the event's data as one JSON value")
	}
	return nil
}
