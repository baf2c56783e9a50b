package workbench

import (
	"cmp"
	"slices"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Fixture is what to try an extension with.
type Fixture struct {
	jsonc.Header
	Config  op.JSON           `json:"config,omitzero"`
	Secrets map[string]string `json:"secrets,omitzero" jsonschema:"made-up values, by name"`
	Allow   []string          `json:"allow,omitzero" jsonschema:"origins to grant besides the manifest's"`
	Steps   []Step            `json:"steps" jsonschema:"run in order, on one instance, so that state and cursors carry over"`
}

// Step is one call. Exactly one of Gate, Webhook and Poll is set.
type Step struct {
	Name    string        `json:"name,omitzero"`
	Gate    *op.GateInput `json:"gate,omitzero"`
	Webhook *Webhook      `json:"webhook,omitzero"`
	Poll    bool          `json:"poll,omitzero"`
	Fetches []Fetch       `json:"fetches,omitzero" jsonschema:"the requests that it must make, in order, with their answers"`
	Want    Want          `json:"want,omitzero"`
}

// Body is sent as it stands when it is a JSON string, and otherwise as compact JSON.
type Body struct {
	Body op.JSON `json:"body,omitzero" jsonschema:"a string is sent as it stands; anything else as compact JSON"`
}

func (b Body) bytes() []byte {
	if text, err := wire.Unmarshal[string](b.Body); err == nil {
		return []byte(text)
	}
	compact := b.Body.Clone()
	_ = compact.Compact() // it was decoded as JSON, or is absent
	return compact
}

// Webhook is a request to the connector's listener.
type Webhook struct {
	Method  string            `json:"method,omitzero" jsonschema:"default POST"`
	Path    string            `json:"path,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Body
}

// Fetch is a request that the extension makes, and its answer.
type Fetch struct {
	URL     string            `json:"url"`
	Sends   map[string]string `json:"sends,omitzero" jsonschema:"headers that the request must have"`
	Status  int               `json:"status,omitzero" jsonschema:"default 200"`
	Headers map[string]string `json:"headers,omitzero"`
	Body
}

// Want is what a step must come to. What it leaves out is not checked, but for an error.
type Want struct {
	Fire   *bool    `json:"fire,omitzero"`
	Output *string  `json:"output,omitzero"`
	Status int      `json:"status,omitzero"`
	Events []string `json:"events,omitzero" jsonschema:"the IDs of the events that are stored, in order"`
	Error  op.Code  `json:"error,omitzero"`
}

// ReadFixture takes a fixture, which has steps; or one event for a gate, which has data; or else that data alone.
func ReadFixture(file string) (f Fixture, err error) {
	text, err := jsonc.ReadFile(file)
	if err != nil {
		return f, op.Errorf(op.NotFound, "the input cannot be read: %v", err).Next("give --input a JSON file")
	}
	var members map[string]op.JSON
	if err := jsonc.Decode(file, text, &members); err != nil {
		return f, err
	}
	event := op.SourceEvent{Data: store.Encode(members)}
	switch {
	case members == nil:
		return f, op.Errorf(op.Invalid, "%s is empty", file).Next("write an event in it, or a fixture's steps")
	case members["steps"] != nil:
		return f, cmp.Or(jsonc.Decode(file, text, &f), f.check(file))
	case members["data"] != nil:
		if err = jsonc.Decode(file, text, &event); err != nil {
			err = op.AsError(err).Next(`a file with "data" is read as an event; wrap a payload that has its own, as in {"data": PAYLOAD}`)
		}
	}
	return Fixture{Steps: []Step{{Gate: &op.GateInput{Event: &event}}}}, err
}

func (f *Fixture) check(file string) error {
	if len(f.Steps) == 0 {
		return op.Errorf(op.Invalid, "%s has no steps, so it would test nothing", file).Next("add one")
	}
	for n, step := range f.Steps {
		if calls := slices.DeleteFunc([]bool{step.Gate != nil, step.Webhook != nil, step.Poll}, func(set bool) bool { return !set }); len(calls) != 1 {
			return op.Errorf(op.Invalid, "%s: step %d needs exactly one of gate, webhook and poll", file, n+1).Next("correct the file there")
		}
	}
	return nil
}
