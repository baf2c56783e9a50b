package worktree

import (
	"encoding/json"
	"log/slog"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/op"
)

const progressNote = "progress.json"

// progress is written before the step of a merge, an update or a revert that a crash could leave half done.
type progress struct {
	Attempt string
	// From and To are the commits between which the files, or a merge's target, move.
	From, To string
	// Branch is a merge's target, or an update's source.
	Branch string
	// Checkout is set once a merge may have written to the user's files there.
	Checkout string
	// The rest is an update's: the commit that it merges in, and the index entries that conflict, which need not be UTF-8.
	Merging    string
	Conflicted bool
	Unmerged   [][]byte
}

func (t Tree) noteProgress(p progress) error {
	p.Attempt = t.Attempt
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return durable.WriteFile(t.private(progressNote), data)
}

// progress reports whether this Attempt came as far as its note.
func (t Tree) progress() (p progress, began bool) {
	p = readNote[progress](t.private(progressNote))
	return p, p.To != "" && p.Attempt == t.Attempt
}

func errNotBegun(effect string) error {
	return op.Errorf(op.Failed, "the Node stopped before the %s took effect", effect).Next("run it again, with no command ID or a new one")
}

// unknown is the answer of a recovery that cannot tell. A cause goes to the log, since an error would claim a failure.
func unknown[Result any](t Tree, cause error) (*Result, error) {
	if cause != nil {
		slog.Warn("an effect that was cut off could not be finished", "session", t.Session, "code", op.AsError(cause).Code)
	}
	return nil, nil
}
