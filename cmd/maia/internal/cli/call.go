package cli

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/schema"
	"github.com/maiaos/maia/sdk/wire"
)

const callName = "call"

type callInput struct {
	Operation string `json:"operation" cli:"arg" jsonschema:"its name, as in session.list"`
	Input     string `json:"input,omitzero" cli:"text" jsonschema:"a JSON object (default: {})"`
}

func callCommand() *Command {
	// It is declared as the riskiest thing that it can call, so that it has those flags.
	return command[op.None](op.Spec{
		Name: callName, Summary: "Call any operation with JSON, and print its answer as JSON", Kind: op.Command, Risk: op.Consequential,
		Example: `maia call session.list '{"limit":5}'`,
	}, passThrough)
}

func passThrough(ctx context.Context, inv *invocation, in callInput) error {
	spec, err := operationNamed(in.Operation)
	if err != nil {
		return err
	}
	input := jsontext.Value(cmp.Or(strings.TrimSpace(in.Input), "{}"))
	if malformed := wire.UnmarshalInput(input, new(map[string]jsontext.Value)); malformed != nil {
		return malformed.Next("see what it takes: maia call %s --schema", spec.Name)
	}
	inv.node.mayStart = startsNode(spec)
	return relay(ctx, inv, client.Untyped(spec), input, nil)
}

func operationNames() []string {
	return mapped(op.All(), func(spec *op.Spec) string { return spec.Name })
}

func operationNamed(name string) (*op.Spec, error) {
	if spec := op.Named(name); spec != nil {
		return spec, nil
	}
	names := operationNames()
	unknown := op.Errorf(op.BadUsage, "unknown operation %.60q", name)
	if meant := closest(name, names); meant != "" {
		return nil, unknown.Next("did you mean %s?", meant)
	}
	noun, _, _ := strings.Cut(name, ".")
	if kin := slices.DeleteFunc(names, func(other string) bool { return !strings.HasPrefix(other, noun+".") }); len(kin) > 0 {
		return nil, unknown.Next("those of that noun are: %s", strings.Join(kin, ", "))
	}
	return nil, unknown.Next("name a noun and a verb, as in session.list; `maia --help` lists the nouns")
}

// decoding lets a view of a type that is known only at run time render a result that arrives as JSON.
func decoding(t reflect.Type, render func(*screen.Screen, reflect.Value)) func(*screen.Screen, jsontext.Value) {
	return func(s *screen.Screen, result jsontext.Value) {
		value := reflect.New(t)
		if json.Unmarshal(result, value.Interface()) != nil {
			s.JSON(result) // a newer Node's result is still worth seeing
			return
		}
		render(s, value.Elem())
	}
}

type schemas struct {
	Input  *jsonschema.Schema `json:"input"`
	Output *jsonschema.Schema `json:"output"`
}

// printSchemas describes a command, or for `maia call` the operation in its first argument.
func (inv *invocation) printSchemas(c *Command, firstArgument string, enveloped bool) (err error) {
	in, out := c.In, c.Out
	if c.Name == callName && firstArgument != "" {
		spec, err := operationNamed(firstArgument)
		if err != nil {
			return err
		}
		in, out = spec.In, spec.Out
	} else if spec := op.Named(c.Name); spec != nil {
		in = spec.In // without the flags that only the command line knows
	}
	var both schemas
	if both.Input, err = schema.Input(in); err != nil {
		return err
	}
	if both.Output, err = schema.Output(out); err != nil {
		return err
	}
	if enveloped {
		return show(inv, both, nil)
	}
	document, err := json.Marshal(both, jsontext.WithIndent("  "))
	if err == nil {
		inv.out.JSON(document)
	}
	return err
}
