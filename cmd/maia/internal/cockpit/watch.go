package cockpit

import (
	"net/http"
	"slices"
	"sync"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/sdk/op"
)

// restingShown is how many Sessions with no work an Overview keeps, for the inbox's list of recent ones.
const restingShown = 8

type watchInput struct {
	Session string `json:"session,omitzero"`
}

// update is one line of a tab's stream: a Change with the Overview after it, or a Revision.
type update struct {
	Change   *fleet.Change   `json:"change,omitzero"`
	Overview *fleet.Overview `json:"overview,omitzero"`
	Revision *fleet.Revision `json:"revision,omitzero"`
}

// watch carries all that a tab follows in one stream, since a browser opens only six connections to a host.
func (c *Cockpit) watch(w http.ResponseWriter, r *http.Request) {
	in, err := input[watchInput](w, r)
	if err != nil {
		refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/jsonl")
	var writing sync.Mutex
	send := func(u update) {
		writing.Lock()
		defer writing.Unlock()
		writeLine(w, u)
		_ = http.NewResponseController(w).Flush() // a browser that has left ends the context
	}
	var timeline sync.WaitGroup
	defer timeline.Wait()
	if in.Session != "" {
		timeline.Go(func() {
			for revision := range c.fleet.Timeline(r.Context(), in.Session) {
				send(update{Revision: &revision})
			}
		})
	}
	for change := range c.fleet.Changes(r.Context()) {
		u := update{Change: &change}
		if change.Lost == nil {
			overview, err := c.fleet.AwaitOverview(r.Context(), func(lost *op.Error) { send(update{Change: &fleet.Change{Lost: lost}}) })
			if err != nil {
				return
			}
			u.Overview = trimmed(overview)
		}
		send(u)
	}
}

func trimmed(o fleet.Overview) *fleet.Overview {
	resting := 0
	o.Sessions = slices.DeleteFunc(o.Sessions, func(s op.Session) bool {
		if s.State != op.Idle && s.State != op.Stopped {
			return false
		} else if s.Attention != "" { // the inbox has it
			return true
		}
		resting++
		return resting > restingShown
	})
	return &o
}
