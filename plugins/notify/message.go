package notify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// message is all that leaves the Node about an event. It is the body of the json format.
type message struct {
	// ID is the same at each attempt. The time in it tells one Node's events from another's.
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      facts     `json:"data"`
}

type facts struct {
	Seq     int64  `json:"seq"`
	Subject string `json:"subject,omitzero"`
	Detail  string `json:"detail,omitzero"`
	Text    string `json:"text"`
	Next    string `json:"next"`
}

func newMessage(event op.Event) message {
	event = withoutText(event)
	words, _ := wordingOf(event)
	return message{
		ID: fmt.Sprintf("msg_%d_%d", event.At.UnixMilli(), event.Seq), Type: event.Type, Timestamp: event.At.UTC(),
		Data: facts{event.Seq, event.Subject, event.Detail, words.sentence, words.next},
	}
}

// withoutText keeps only what the Node itself minted. The detail of a lease or a Task is a name that a model may have
// chosen, even to look like an ID, so a detail must pass by its event's family as well as by its shape.
func withoutText(event op.Event) op.Event {
	family, _, _ := strings.Cut(event.Type, ".")
	minted := slices.Contains([]string{"approval", "merge", "message", "session", "tick", "turn"}, family)
	if !minted || slices.ContainsFunc(strings.Split(event.Detail, " "), func(word string) bool { return !isID(word) && !isHex(word) }) {
		event.Detail = ""
	}
	if event.Subject != "node" && !isID(event.Subject) {
		event.Subject = ""
	}
	return event
}

func isID(word string) bool {
	noun, digits, _ := strings.Cut(word, "_")
	return strings.Trim(noun, "abcdefghijklmnopqrstuvwxyz") == "" && len(digits) == 20 && isHex(digits)
}

func isHex(word string) bool { return word != "" && strings.Trim(word, "0123456789abcdef") == "" }
