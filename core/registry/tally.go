package registry

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// Tally counts the calls of one operation that ended with one code, or with "ok" or "cancelled".
type Tally struct {
	Operation string
	Code      op.Code
	Calls     int64
	Time      time.Duration
}

type tallies struct {
	mu   sync.Mutex
	kept map[Tally]Tally // by operation and code alone
}

func codeOf(call context.Context, err error) op.Code {
	if err == nil {
		return "ok"
	} else if code := op.AsError(err).Code; code != op.Internal || call.Err() == nil {
		return code
	}
	return "cancelled" // its caller left, which is how most streams end
}

func (t *tallies) add(operation string, code op.Code, took time.Duration) {
	key := Tally{Operation: operation, Code: code}
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.kept[key]
	t.kept[key] = Tally{key.Operation, key.Code, before.Calls + 1, before.Time + took}
}

// Tallies returns them in order. Calls of operations that do not exist count under "unknown".
func (r *Registry) Tallies() []Tally {
	r.tallies.mu.Lock()
	defer r.tallies.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.tallies.kept), func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Code, b.Code))
	})
}
