package registry

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// Tally counts the calls of one operation that ended with one code, which is empty for success.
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

func (t *tallies) add(operation string, err error, took time.Duration) {
	key := Tally{Operation: operation}
	if err != nil {
		key.Code = op.AsError(err).Code
	}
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
