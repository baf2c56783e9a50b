// Package jsonc reads the files that people write: JSON with comments and trailing commas.
package jsonc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/maiaos/maia/sdk/op"
)

// Header lets a file name its schema, for an editor. Maia does not read it.
type Header struct {
	Schema string `json:"$schema,omitzero"`
}

// Decode fills a struct, and leaves alone the fields that the text does not set.
// Its errors name the file, the line and, for a mistyped key, the nearest valid one.
func Decode[T any](file string, text []byte, into *T) error {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !utf8.Valid(text) || bytes.ContainsRune(text, 0) {
		return op.Errorf(op.Invalid, "%s is not UTF-8 text", file).Next("save it again as UTF-8")
	}
	// Comments become spaces, so offsets stay true. The newline ends a comment on the last line.
	plain, err := hujson.Standardize(append(bytes.Clone(text), '\n'))
	if err != nil {
		if _, blank := hujson.Parse(append(bytes.Clone(text), "\n{}"...)); blank == nil {
			return nil // only comments and space
		}
		return op.Errorf(op.Invalid, "%s: %s", file, strings.TrimPrefix(err.Error(), "hujson: ")).Next("correct the file there")
	}
	err = json.Unmarshal(plain, into, json.RejectUnknownMembers(true))
	at := func(offset int64) string {
		return fmt.Sprintf("%s: line %d", file, 1+bytes.Count(plain[:offset], []byte("\n")))
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		key := wrong.JSONPointer.LastToken()
		if errors.Is(err, json.ErrUnknownName) {
			return op.Errorf(op.Invalid, "%s: unknown key %q", at(wrong.ByteOffset), key).Next("did you mean %q?", nearest(key, keys(wrong.GoType)))
		}
		return op.Errorf(op.Invalid, "%s: %s must be %s", at(wrong.ByteOffset), cmp.Or(key, "the file"), describe(wrong.GoType)).
			Next("correct the value")
	}
	if wrong, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return op.Errorf(op.Invalid, "%s: %v: %q", at(wrong.ByteOffset), wrong.Err, wrong.JSONPointer.LastToken()).Next("correct the file there")
	}
	return err
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return "text in quotes"
	case reflect.Float64:
		return "a number"
	case reflect.Bool:
		return "true or false"
	}
	return "a whole number"
}

func keys(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// nearest picks the name that shares the most pairs of letters with a mistyped one.
func nearest(typed string, names []string) (best string) {
	typed = "^" + strings.ToLower(typed) + "$"
	highest := -1.0
	for _, name := range names {
		shared := 0
		for i := range len(typed) - 1 {
			if strings.Contains("^"+name+"$", typed[i:i+2]) {
				shared++
			}
		}
		if score := float64(shared) / float64(len(typed)+len(name)); score > highest {
			best, highest = name, score
		}
	}
	return best
}
