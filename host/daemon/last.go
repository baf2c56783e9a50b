package daemon

import (
	"fmt"
	"os"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// Last is what the home's latest Node has said of itself, for when none answers.
type Last struct {
	PID int `json:"pid"`
	// Failure is why it did not start, or why it ended unasked.
	Failure *op.Error `json:"failure,omitzero"`
}

// NoteLast records this process as the latest Node. The caller holds the Node's lock.
func NoteLast(h layout.Home, failure *op.Error) {
	note, _ := wire.Marshal(Last{os.Getpid(), failure}) // an op.Error always encodes
	_ = os.WriteFile(h.LastNode(), note, 0o600)         // a full disk must not keep a Node from starting
}

// ReadLast is empty where no Node has run.
func ReadLast(h layout.Home) Last {
	note, _ := os.ReadFile(h.LastNode())
	last, _ := wire.Unmarshal[Last](note)
	return last
}

// HowToEnd names the signal, since SIGTERM would interrupt the running turns, and a suspended Node would not take it.
func (l Last) HowToEnd() string {
	if l.PID <= 0 {
		return "`kill -9` this home's `maia node start --foreground`, then run `maia node start`; no turn is lost"
	}
	return fmt.Sprintf("run `kill -9 %d`, then `maia node start`; no turn is lost", l.PID)
}
