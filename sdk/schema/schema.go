// Package schema derives JSON Schemas from the types that package op declares. It builds them when asked, never before.
package schema

import (
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maiaos/maia/sdk/op"
)

const dialect = "https://json-schema.org/draft/2020-12/schema"

// Input describes what an operation takes. It refuses unknown fields, as the Node does.
func Input(t reflect.Type) (*jsonschema.Schema, error) {
	special := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"},
		reflect.TypeFor[op.JSON]():   {},
		reflect.TypeFor[[]byte]():    {Type: "string", ContentEncoding: "base64"},
	}
	addEnums(t, special, map[reflect.Type]bool{})
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: special})
	if err != nil {
		return nil, err
	}
	schema.Schema = dialect
	return schema, nil
}

// Output describes a result. It allows unknown fields, since a newer Node may add some.
func Output(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := Input(t)
	if err == nil {
		allowNewFields(schema)
	}
	return schema, err
}

func addEnums(t reflect.Type, schemas map[reflect.Type]*jsonschema.Schema, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		addEnums(t.Elem(), schemas, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			addEnums(field.Type, schemas, seen)
		}
	case reflect.String:
		if enum, ok := reflect.TypeAssert[op.Enum](reflect.Zero(t)); ok {
			schema := &jsonschema.Schema{Type: "string"}
			for _, value := range enum.Values() {
				schema.Enum = append(schema.Enum, value)
			}
			schemas[t] = schema
		}
	}
}

func allowNewFields(schema *jsonschema.Schema) {
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		allowNewFields(property)
	}
	if schema.Items != nil {
		allowNewFields(schema.Items)
	}
}
