package schema

import (
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maiaos/maia/sdk/op"
)

// ForModel is a type's schema in as few bytes as will do, since a model reads it at every call. A field whose `tool`
// tag is "-" is left out, and one whose tag names a role is for that role only. An output has no descriptions.
func ForModel(t reflect.Type, role op.Role, input bool) (*jsonschema.Schema, error) {
	schema, err := Input(t)
	if err == nil {
		schema.Schema = ""
		trim(schema, t, role, input)
	}
	return schema, err
}

func trim(schema *jsonschema.Schema, t reflect.Type, role op.Role, input bool) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if len(schema.Types) == 2 && (input || t.Kind() == reflect.Slice) { // an empty list is never sent as null
		schema.Type, schema.Types = schema.Types[1], nil
	}
	if schema.AdditionalProperties = nil; !input {
		schema.Description, schema.Required, schema.Enum, schema.Format = "", nil, nil, ""
	}
	if schema.Items != nil {
		trim(schema.Items, t.Elem(), role, input)
	}
	if schema.Properties == nil {
		return
	}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch only, property := field.Tag.Get("tool"), schema.Properties[name]; {
		case property == nil:
		case only != "" && only != string(role):
			delete(schema.Properties, name)
			schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, func(other string) bool { return other == name })
		default:
			trim(property, field.Type, role, input)
		}
	}
}
