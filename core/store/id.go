package store

import (
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// NewID mints an ID such as session_3fa85f6457174562b3fc.
func NewID(noun string) string {
	var random [10]byte
	rand.Read(random[:])
	return noun + "_" + hex.EncodeToString(random[:])
}

// IDRange returns the bounds of the IDs that start with ref, which may leave out the noun.
func IDRange(noun, ref string) (from, below string) {
	digits := strings.TrimPrefix(strings.ToLower(ref), noun+"_")
	if digits == "" {
		return "", ""
	}
	return noun + "_" + digits, noun + "_" + digits + "g"
}

// Only returns the one thing that a reference matched. listCommand is how a person sees what there is.
func Only[T any](matches []T, noun, ref, listCommand string) (only T, err error) {
	switch len(matches) {
	case 0:
		return only, op.Errorf(op.NotFound, "there is no %s %.200q", noun, ref).Next("see `%s`", listCommand)
	case 1:
		return matches[0], nil
	}
	return only, op.Errorf(op.Invalid, "%.200q fits more than one %s", ref, noun).Next("give its ID, from `%s`", listCommand)
}

// CheckRevision refuses a change when the caller expected another revision. Zero expects nothing.
func CheckRevision(id string, expected, actual int64) error {
	if expected != 0 && expected != actual {
		return op.Errorf(op.Conflict, "%s is at revision %d, not %d", id, actual, expected).Next("read it again, and decide anew")
	}
	return nil
}
