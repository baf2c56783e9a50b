package machine

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/maiaos/maia/host/logfile"
	"github.com/maiaos/maia/host/secret"
)

const (
	// outputBytes is how much is kept of what a plugin prints in one turn.
	outputBytes = 64 << 10
	maxLogBytes = 1 << 20
)

// output is a plugin's standard error. That is a file, since a pipe would not outlive the Node.
type output struct {
	path string
	mask *secret.Mask
	log  logfile.File
}

// create opens it for appending, so that it can be emptied under the plugin.
func (o output) create() (*os.File, error) {
	return os.OpenFile(o.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
}

// read returns its start, masked: a Go panic, like most crashes, says why first.
func (o output) read() string {
	file, err := os.Open(o.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, outputBytes)) // what was read is all that there is to show
	if len(start) == outputBytes {                            // the mask would not know half a secret
		start = append(start[:bytes.LastIndexByte(start, '\n')+1], "[the rest was left out]"...)
	}
	return strings.ToValidUTF8(o.mask.Apply(string(start)), "")
}

// moveToLog empties it into the Session's log.
func (o output) moveToLog() {
	if printed := o.read(); printed != "" {
		emptied := os.Truncate(o.path, 0)
		_, err := o.log.Write([]byte(strings.TrimSuffix(printed, "\n") + "\n"))
		if err := errors.Join(emptied, err); err != nil {
			slog.Warn("an executor's output was not logged", "error", err)
		}
	}
}

// lastWords is the first paragraph of what the plugin has printed since its last turn.
func (o output) lastWords() string {
	cause, _, _ := strings.Cut(strings.TrimSpace(o.read()), "\n\n")
	return strings.ToValidUTF8(cause[:min(len(cause), lastWordsBytes)], "")
}
