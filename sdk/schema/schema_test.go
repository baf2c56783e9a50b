package schema

import (
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

func TestSchemasJudgeDocuments(t *testing.T) {
	for _, c := range []struct {
		derive   func(reflect.Type) (*jsonschema.Schema, error)
		of       reflect.Type
		document string
		valid    bool
	}{
		{Input, op.SessionCreate.In, `{"project":"shop","effort":"high"}`, true},
		{Input, op.SessionCreate.In, `{"project":"shop","effort":"huge"}`, false},
		{Input, op.SessionCreate.In, `{"project":"shop","colour":"red"}`, false},
		{Input, op.SessionCreate.In, `{}`, false},
		{Output, op.SessionPatch.Out, `{"data":"aGk="}`, true},
		{Output, op.SessionLog.Out, `{"items":[{"item":{"id":"1","kind":"message","newer":1}}],"next":null}`, true},
		{Output, op.SessionLog.Out, `{"items":[{"item":{"id":"1","kind":"song"}}],"next":null}`, false},
	} {
		schema, err := c.derive(c.of)
		if err != nil {
			t.Fatal(err)
		}
		resolved, err := schema.Resolve(nil)
		if err != nil {
			t.Fatal(err)
		}
		document, err := wire.Unmarshal[map[string]any]([]byte(c.document))
		if err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(document); (err == nil) != c.valid {
			t.Errorf("%s as %s: valid should be %t, got %v", c.document, c.of, c.valid, err)
		}
	}
}
