package agentio

import (
	"bytes"
	"strings"
)

const tailBytes = 2 << 10

// tail keeps the end of an agent's standard error. It is read only after the agent has exited.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if excess := len(t.kept) - tailBytes; excess > 0 {
		t.kept, t.cut = t.kept[:copy(t.kept, t.kept[excess:])], true
	}
	return len(p), nil
}

// quotation is the tail as the end of a sentence.
func (t *tail) quotation() string {
	kept := t.kept
	if t.cut {
		// Half a word may be half a key, which masking would not recognize.
		_, kept, _ = bytes.Cut(kept, []byte(" "))
	}
	if text := strings.TrimSpace(strings.ToValidUTF8(string(kept), "")); text != "" {
		return ": " + text
	}
	return ""
}
