// Package shape checks documents against the JSON Schemas that manifests and sources declare.
package shape

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/maiaos/maia/sdk/op"
)

const maxSchemaBytes = 64 << 10

// Shape is a compiled schema. It is safe for concurrent use.
type Shape struct{ resolved *jsonschema.Resolved }

// Compile reads a schema. No schema at all allows anything. what names it in errors.
func Compile(what string, text op.JSON) (Shape, error) {
	if text == nil {
		text = op.JSON("{}")
	}
	refuse := func(cause error) (Shape, error) {
		return Shape{}, op.Errorf(op.Invalid, "the schema of %s cannot be used: %.300v", what, cause).Next("write it in JSON Schema 2020-12, with no references")
	}
	if len(text) > maxSchemaBytes {
		return refuse(errors.New("it is over the limit of 64 KiB"))
	}
	var schema jsonschema.Schema
	if err := schema.UnmarshalJSON(text); err != nil {
		return refuse(err)
	}
	if err := checkKeywords(reflect.ValueOf(&schema)); err != nil {
		return refuse(err)
	}
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	if err == nil {
		err = checkDialect(resolved)
	}
	if err != nil {
		return refuse(err)
	}
	return Shape{resolved}, nil
}

// checkDialect finds a $schema that the library knows nothing of, which it reports only on use.
func checkDialect(resolved *jsonschema.Resolved) error {
	bare, err := (&jsonschema.Schema{Schema: resolved.Schema().Schema}).Resolve(nil)
	if err != nil {
		return err
	}
	return bare.Validate(nil)
}

// checkKeywords refuses references, with which a small schema can take without end, and types that match nothing.
func checkKeywords(value reflect.Value) error {
	var children []reflect.Value
	if schema, ok := reflect.TypeAssert[*jsonschema.Schema](value); ok && schema != nil {
		if schema.Ref != "" || schema.DynamicRef != "" {
			return errors.New("it has a reference")
		}
		for _, name := range append(schema.Types, schema.Type) {
			if !slices.Contains([]string{"", "object", "array", "string", "number", "integer", "boolean", "null"}, name) {
				return fmt.Errorf("there is no type %q", name)
			}
		}
		for field, child := range value.Elem().Fields() {
			if field.IsExported() {
				children = append(children, child)
			}
		}
	} else if value.Kind() == reflect.Slice || value.Kind() == reflect.Map {
		for _, child := range value.Seq2() {
			children = append(children, child)
		}
	}
	for _, child := range children {
		if err := checkKeywords(child); err != nil {
			return err
		}
	}
	return nil
}

// Check says which rule a document breaks, if any. It quotes no value, so that its error may be logged.
func (s Shape) Check(document op.JSON) error {
	var decoded any
	if err := json.Unmarshal(document, &decoded); err != nil {
		return err
	}
	if err := s.resolved.Validate(decoded); err != nil {
		return withoutValues(err.Error())
	}
	return nil
}

var refusal = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:validating (.*?): )+(\w+)`) })

func withoutValues(message string) error {
	parts := refusal().FindStringSubmatch(message)
	if parts == nil {
		return errors.New("it breaks a rule")
	}
	place, rule := strings.TrimPrefix(strings.ReplaceAll(parts[1], "/properties/", "."), "."), parts[2]
	if place == "root" {
		place = "it"
	}
	_, wanted, named := strings.CutLast(message, ", want ")
	switch {
	case rule == "required":
		return fmt.Errorf("%s lacks %.200s", place, message[strings.LastIndex(message, ": ")+2:])
	case rule == "unexpected":
		return fmt.Errorf("%s has a key that is not declared", place)
	case rule == "type" && named:
		return fmt.Errorf("%s must be of the type %s", place, wanted)
	}
	return fmt.Errorf("%s breaks its rule %q", place, rule)
}

// Partial is the shape of an object that may still lack required keys.
func (s Shape) Partial() Shape {
	schema := s.resolved.Schema().CloneSchemas()
	schema.Required = nil
	resolved, _ := schema.Resolve(nil) // it resolved with more in it
	return Shape{resolved}
}

// IsObject reports whether only an object fits.
func (s Shape) IsObject() bool { return s.resolved.Schema().Type == "object" }

// Key is one property of an object.
type Key struct {
	Text     bool
	Required bool
	Default  op.JSON
}

// Keys describes the properties of an object.
func (s Shape) Keys() map[string]Key {
	keys, schema := map[string]Key{}, s.resolved.Schema()
	for name, property := range schema.Properties {
		text := property.Type == "string" || slices.Contains(property.Types, "string")
		keys[name] = Key{text, slices.Contains(schema.Required, name), property.Default}
	}
	return keys
}
