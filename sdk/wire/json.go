// Package wire holds the JSON and HTTP conventions that both ends of Maia's protocols share.
package wire

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Marshal encodes a message. Bytes that are not UTF-8, such as a command's output, become U+FFFD.
func Marshal[T any](message T) ([]byte, error) {
	return json.Marshal(message, jsontext.AllowInvalidUTF8(true))
}

// Unmarshal decodes a result, and tolerates fields that a newer sender has added.
func Unmarshal[T any](data []byte) (T, error) {
	var message T
	err := json.Unmarshal(data, &message)
	return message, err
}

// UnmarshalInput decodes an input. It refuses unknown and duplicate fields. No bytes at all read as {}.
func UnmarshalInput(data []byte, input any) *op.Error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if op.NestsTooDeep(data) {
		return op.Errorf(op.TooLarge, "the input nests deeper than the limit of %d levels", op.MaxNesting)
	}
	if err := json.Unmarshal(data, input, json.RejectUnknownMembers(true)); err != nil {
		return op.Errorf(op.Invalid, "%s", describe(err))
	}
	return nil
}

// describe words a decoding error without quoting the value, which may be a secret.
func describe(err error) string {
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		field := strings.TrimPrefix(string(mismatch.JSONPointer), "/")
		switch {
		case errors.Is(err, json.ErrUnknownName):
			return "the input has an unknown field: " + field
		case field == "":
			return "the input must be a JSON object"
		}
		return "the field " + field + " must be of type " + mismatch.GoType.Kind().String()
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return "the input is not valid JSON: it ends too early"
	}
	return "the input is not valid JSON: " + strings.TrimPrefix(err.Error(), "jsontext: ")
}
