package agentio

import (
	"strings"

	"github.com/maiaos/maia/sdk/excerpt"
)

const tailBytes = 2 << 10

// newTail keeps the end of an agent's standard error. Read it only after the agent has exited.
func newTail() *excerpt.Writer { return &excerpt.Writer{Tail: tailBytes} }

// quote words a tail as the end of a sentence.
func quote(tail *excerpt.Writer) string {
	if text := strings.TrimSpace(tail.String()); text != "" {
		return ": " + text
	}
	return ""
}
