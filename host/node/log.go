package node

import (
	"io"
	"log/slog"
	"os"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/logfile"
	"github.com/maiaos/maia/host/secret"
)

const maxLogBytes = 8 << 20

// openLog sends the process's log to the home's file, and to echo if there is one.
// Callers log IDs, states and codes, and never what a person or a model wrote. The mask is for what an error may hold.
func openLog(h layout.Home, mask *secret.Mask, echo io.Writer) {
	logfile.File{Path: h.Stderr(), MaxBytes: maxLogBytes}.Trim()
	var to io.Writer = orStderr{logfile.File{Path: h.Log(), MaxBytes: maxLogBytes}}
	if echo != nil {
		to = io.MultiWriter(to, echo)
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			a.Value = slog.StringValue(mask.Apply(a.Value.String()))
		}
		return a
	}})))
}

// orStderr keeps the lines of a Node that has no descriptor left to open its log with, which are the ones that say so.
type orStderr struct{ io.Writer }

func (w orStderr) Write(line []byte) (int, error) {
	if _, err := w.Writer.Write(line); err != nil {
		return os.Stderr.Write(line)
	}
	return len(line), nil
}
