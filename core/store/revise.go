package store

import (
	"encoding/json/v2"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Revise returns a stored definition without the fields that unset names, and with those that changes sets.
func Revise[T any](old, changes T, unset []string) (revised T, err error) {
	kept, fields := SetFields(old), (&op.Spec{In: reflect.TypeFor[T]()}).Fields()
	for _, name := range unset {
		name = strings.ReplaceAll(name, "-", "_")
		if !slices.ContainsFunc(fields, func(field op.Field) bool { return field.Name == name }) {
			return revised, op.Errorf(op.Invalid, "there is no field %.40q to unset", name)
		}
		delete(kept, name)
	}
	maps.Copy(kept, SetFields(changes))
	err = json.Unmarshal(Encode(kept), &revised)
	return revised, err
}

// SetFields are those of a definition that are not empty.
func SetFields[T any](definition T) (set map[string]op.JSON) {
	_ = json.Unmarshal(Encode(definition), &set) // it is an object
	return set
}
