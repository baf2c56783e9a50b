package agentio

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"
)

// malformed describes a line that is no frame. It never quotes the line, which may hold anything.
type malformed string

func (m malformed) Error() string { return string(m) }

// readFrames delivers frames until an error. A last line with no newline was cut short by an exit, and is dropped.
func readFrames(source io.Reader, limit int, deliver func(gjson.Result)) error {
	lines := bufio.NewReaderSize(source, 32<<10)
	for {
		line, err := readLine(lines, limit)
		if err != nil {
			return err
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		// gjson validates nothing, and takes the first of two equal keys where other readers take the last.
		if line[0] != '{' || !jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true)) {
			return malformed("a line that is not one JSON object with distinct keys")
		}
		deliver(gjson.ParseBytes(line))
	}
}

// readLine keeps no memory from one long line to the next, as a bufio.Scanner would.
// It joins the parts only at the end, since growing one slice would take several times the limit before a refusal.
func readLine(lines *bufio.Reader, limit int) ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := lines.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		if size += len(part); size > limit {
			return nil, malformed(fmt.Sprintf("a frame larger than the limit of %d MiB", limit>>20))
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(parts, part), nil), err
		}
		parts = append(parts, bytes.Clone(part))
	}
}
