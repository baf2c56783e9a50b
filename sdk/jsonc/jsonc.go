// Package jsonc reads the files that people write: JSON with comments and trailing commas.
package jsonc

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/maiaos/maia/sdk/op"
)

// Header lets a file name its schema, for an editor. Maia does not read it.
type Header struct {
	Schema string `json:"$schema,omitzero"`
}

// ReadFile is os.ReadFile for a file that a person names, which may be of any size.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, op.MaxRequestBytes+1)) // Plain refuses that much
}

// Plain returns the text as JSON. Comments become spaces, so offsets stay true. It is nil for only comments and space.
func Plain(file string, text []byte) ([]byte, error) {
	if !bytes.ContainsRune(text, '\n') { // only that ends a comment
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	switch text = bytes.TrimPrefix(text, []byte("\ufeff")); {
	case len(text) > op.MaxRequestBytes:
		return nil, op.Errorf(op.TooLarge, "%s is over the limit of 4 MiB", file).Next("name a smaller file")
	case !utf8.Valid(text) || bytes.ContainsRune(text, 0):
		return nil, op.Errorf(op.Invalid, "%s is not UTF-8 text", file).Next("save it again as UTF-8")
	case isTooDeep(text):
		return nil, op.Errorf(op.Invalid, "%s nests more than %d levels deep", file, op.MaxNesting).Next("flatten it")
	}
	plain, err := hujson.Standardize(append(bytes.Clone(text), '\n')) // the newline ends a comment on the last line
	if err == nil {
		return plain, nil
	} else if _, blank := hujson.Parse(append(bytes.Clone(text), "\n{}"...)); blank == nil {
		return nil, nil
	}
	return nil, op.Errorf(op.Invalid, "%s: %s", file, strings.TrimPrefix(err.Error(), "hujson: ")).Next("correct the file there")
}

// isTooDeep comes before the parser, which recurses without a limit.
func isTooDeep(text []byte) bool {
	for depth, i := 0, 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == '[' || rest[0] == '{':
			if depth++; depth > op.MaxNesting {
				return true
			}
		case rest[0] == ']' || rest[0] == '}':
			depth--
		case rest[0] == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case bytes.HasPrefix(rest, []byte("//")):
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			i += len(comment)
		case bytes.HasPrefix(rest, []byte("/*")):
			comment, _, _ := bytes.Cut(rest[2:], []byte("*/"))
			i += len(comment) + 3
		}
	}
	return false
}

// Decode fills a struct, and leaves alone the fields that the text does not set.
// Its errors name the file, the line and, for a mistyped key, the nearest valid one.
func Decode[T any](file string, text []byte, into *T) error {
	plain, err := Plain(file, text)
	if plain == nil {
		return err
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
