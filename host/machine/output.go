package machine

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"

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

	mu   sync.Mutex
	last string // what it held at the plugin's end
}

// create opens it for appending, so that it can be emptied under the plugin.
func (o *output) create() (*os.File, error) {
	return os.OpenFile(o.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
}

// read returns its start, masked: a Go panic, like most crashes, says why first.
func (o *output) read() string {
	file, err := os.Open(o.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	// It is masked before the last cut, since the mask would not know half a secret.
	start, _ := io.ReadAll(io.LimitReader(file, maxLogBytes)) // what was read is all that there is to show
	return strings.ToValidUTF8(within(outputBytes, o.mask.Apply(within(maxLogBytes, string(start)))), "")
}

// within cuts a text that has reached a size back to its whole lines.
func within(size int, text string) string {
	if len(text) < size {
		return text
	}
	return text[:strings.LastIndexByte(text[:size], '\n')+1] + "[the rest was left out]"
}

// moveToLog empties it into the Session's log, at the end of a turn or of the plugin.
func (o *output) moveToLog(ended bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if printed := o.read(); printed != "" {
		if ended {
			o.last = printed
		}
		emptied := os.Truncate(o.path, 0)
		_, err := o.log.Write([]byte(strings.TrimSuffix(printed, "\n") + "\n"))
		if err := errors.Join(emptied, err); err != nil {
			slog.Warn("an executor's output was not logged", "error", err)
		}
	}
}

// lastWords is the first paragraph of what an ended plugin had printed since its last turn.
func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	cause, _, _ := strings.Cut(strings.TrimSpace(o.last), "\n\n")
	return strings.ToValidUTF8(cause[:min(len(cause), lastWordsBytes)], "")
}
