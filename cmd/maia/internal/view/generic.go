package view

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Generic renders a result that has no view of its own: a table for a page, and otherwise its fields.
func Generic(s *screen.Screen, result reflect.Value) {
	if result.Kind() != reflect.Struct {
		s.Block("", plain.Of(describe(result)))
		return
	}
	items, next := result.FieldByName("Items"), result.FieldByName("Next")
	if !items.IsValid() || !next.IsValid() {
		facts(s, "", members(result)...)
		return
	}
	var page op.Page[[]op.Detail]
	page.Next, _ = reflect.TypeAssert[*string](next)
	for _, item := range items.Seq2() {
		page.Items = append(page.Items, members(item))
	}
	var heading []string
	for _, member := range members(reflect.Zero(items.Type().Elem())) {
		heading = append(heading, strings.ToUpper(member.Label))
	}
	list(s, page, "Nothing to show.", heading, func(item []op.Detail) (cells row) {
		for _, member := range item {
			cells = append(cells, plain.Of(member.Value))
		}
		return cells
	})
}

// GenericRecord renders one record of a stream on one line.
func GenericRecord(s *screen.Screen, record reflect.Value) { s.Line(plain.Of(describe(record))) }

// members describes each field of a struct. An optional field that is absent has an empty value.
func members(object reflect.Value) []op.Detail {
	if object.Kind() != reflect.Struct {
		return []op.Detail{fact("value", describe(object))}
	}
	var details []op.Detail
	for _, field := range reflect.VisibleFields(object.Type()) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := object.FieldByIndex(field.Index)
		details = append(details, fact(strings.ReplaceAll(name, "_", " "), when(options == "" || !value.IsZero(), describe(value))))
	}
	return details
}

func describe(value reflect.Value) string {
	if t, ok := reflect.TypeAssert[time.Time](value); ok {
		return when(!t.IsZero(), timestamp(t))
	}
	var parts []string
	switch value.Kind() {
	case reflect.Pointer:
		if value.IsNil() {
			return ""
		}
		return describe(value.Elem())
	case reflect.Bool:
		if value.Bool() {
			return "yes"
		}
		return "no"
	case reflect.Slice:
		for _, element := range value.Seq2() {
			parts = append(parts, describe(element))
		}
		return joined("\n", parts...)
	case reflect.Struct:
		for _, member := range members(value) {
			parts = append(parts, when(member.Value != "", member.Label+": "+member.Value))
		}
		return joined(", ", parts...)
	}
	return fmt.Sprint(value)
}
