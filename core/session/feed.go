package session

import (
	"slices"
	"sync"

	"github.com/maiaos/maia/sdk/op"
)

// feed hands records to viewers. Publishing never waits for one: a viewer that falls behind loses its queue, and
// reads the stored records again.
type feed struct {
	mu      sync.Mutex
	viewers map[string][]*viewer
}

type viewer struct {
	ready      chan struct{}
	queue      []op.Record
	bytes      int
	overflowed bool
}

func (f *feed) subscribe(session string) (v *viewer, leave func()) {
	v = &viewer{ready: make(chan struct{}, 1)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.viewers == nil {
		f.viewers = map[string][]*viewer{}
	}
	f.viewers[session] = append(f.viewers[session], v)
	return v, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.viewers[session] = slices.DeleteFunc(f.viewers[session], func(other *viewer) bool { return other == v })
		if len(f.viewers[session]) == 0 {
			delete(f.viewers, session)
		}
	}
}

func (f *feed) publish(session string, record op.Record) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, v := range f.viewers[session] {
		v.bytes += weight(record)
		if v.overflowed || len(v.queue) == op.MaxViewerRecords || v.bytes > op.MaxViewerBytes {
			v.queue, v.overflowed = nil, true
		} else {
			v.queue = append(v.queue, record)
		}
		select {
		case v.ready <- struct{}{}:
		default:
		}
	}
}

// take empties a viewer's queue.
func (f *feed) take(v *viewer) (records []op.Record, overflowed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	records, overflowed = v.queue, v.overflowed
	v.queue, v.bytes, v.overflowed = nil, 0, false
	return records, overflowed
}

// dropLive removes the records that are not stored from a viewer's queue.
func (f *feed) dropLive(v *viewer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	v.queue = slices.DeleteFunc(v.queue, func(r op.Record) bool { return r.Cursor == 0 })
}
