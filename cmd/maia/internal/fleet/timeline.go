package fleet

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// Entry is one row of a timeline. Exactly one of Item, Request, Ended and Gap is set.
type Entry struct {
	// Key is the same in each version of the row.
	Key     string       `json:"key"`
	At      time.Time    `json:"at,omitzero"`
	Item    *op.Item     `json:"item,omitzero"`
	Request *op.Approval `json:"request,omitzero"`
	Ended   *op.Turn     `json:"ended,omitzero"`
	// Reach is Request.Reach.
	Reach string `json:"reach,omitzero"`
	// Gap stands for what is no longer kept.
	Gap bool `json:"gap,omitzero"`
	// Live means that the item has not finished.
	Live bool `json:"live,omitzero"`
	// Step means that it has, and may have changed a file.
	Step bool `json:"step,omitzero"`
}

// Revision is what has happened to a timeline. Each entry replaces the one with its Key, or else goes at the end.
type Revision struct {
	Entries []Entry `json:"entries"`
	// Loaded means that all that was stored has come.
	Loaded bool `json:"loaded"`
	// Failed is why nothing more will come.
	Failed *op.Error `json:"failed,omitzero"`
}

const (
	// frame is the least time between two Revisions.
	frame = 30 * time.Millisecond
	// liveBytes bounds the text of an item that has not finished, and itemBytes each text of any.
	liveBytes, itemBytes = 32 << 10, 64 << 10
)

// timeline turns records into entries.
type timeline struct {
	mu      sync.Mutex
	pending Revision
	// places has the position of each key in pending, and live the rows that have not finished, by their turn and item.
	places map[string]int
	live   map[string]Entry
	cursor int64
	// begun numbers the live rows, since an executor need not give each item an ID of its own.
	begun int
}

func newTimeline() *timeline { return &timeline{places: map[string]int{}, live: map[string]Entry{}} }

// Timeline yields a Session's past and then its live work, until the context ends. It outlasts restarts of the Node.
func (f Fleet) Timeline(ctx context.Context, session string) iter.Seq[Revision] {
	return func(yield func(Revision) bool) {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		t, ready := newTimeline(), make(chan struct{}, 1)
		edit := func(change func()) {
			t.mu.Lock()
			defer t.mu.Unlock()
			if change(); len(ready) == 0 {
				ready <- struct{}{}
			}
		}
		go persist(ctx, func() error {
			in := op.SessionAttachInput{Session: session, After: t.cursor, Stay: true}
			return stream(ctx, f, op.SessionAttach, in, func(record op.Record) { edit(func() { t.apply(record) }) })
		}, func(err error) bool {
			gone := op.Is(err, op.NotFound) || op.Is(err, op.Conflict) || op.Is(err, op.Invalid)
			if gone {
				edit(func() { t.pending.Failed = op.AsError(err) })
			}
			return !gone
		})
		for {
			select {
			case <-ready:
			case <-ctx.Done():
				return
			}
			if revision := t.take(); !yield(revision) || revision.Failed != nil {
				return
			}
			time.Sleep(frame)
		}
	}
}

func (t *timeline) take() Revision {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken := t.pending
	t.pending.Entries = nil
	clear(t.places)
	return taken
}

func (t *timeline) put(e Entry) {
	if place, waits := t.places[e.Key]; waits {
		t.pending.Entries[place] = e
		return
	}
	t.places[e.Key], t.pending.Entries = len(t.pending.Entries), append(t.pending.Entries, e)
}

func (t *timeline) apply(r op.Record) {
	t.cursor = max(t.cursor, r.Cursor)
	switch key := r.Turn + " "; {
	case r.CaughtUp:
		t.pending.Loaded = true
	case r.Gap:
		t.put(Entry{Key: "gap", Gap: true})
	case r.Approval != nil:
		t.put(Entry{Key: r.Approval.ID, At: r.At, Request: r.Approval, Reach: r.Approval.Reach()})
	case r.Ended != nil:
		for _, e := range t.live { // it was cut off
			t.put(Entry{Key: e.Key, Item: e.Item})
		}
		clear(t.live)
		t.put(Entry{Key: key + strconv.FormatInt(r.Cursor, 10), At: r.At, Ended: r.Ended})
	case r.Item != nil && r.Item.Kind != op.UsageItem:
		row := cmp.Or(t.live[key+r.Item.ID].Key, key+strconv.FormatInt(r.Cursor, 10))
		delete(t.live, key+r.Item.ID)
		item := *r.Item
		item.Text = cmp.Or(r.Content, item.Text)
		t.put(Entry{Key: row, At: r.At, Item: bounded(item), Step: item.Kind.IsStep()})
	case r.Began != nil:
		t.grow(key+r.Began.ID, *r.Began, "")
	case r.Delta != nil:
		item := cmp.Or(t.live[key+r.Delta.Item].Item, &op.Item{ID: r.Delta.Item, Kind: r.Delta.Kind})
		t.grow(key+r.Delta.Item, *item, r.Delta.Text)
	}
}

func (t *timeline) grow(name string, item op.Item, more string) {
	if item.Text += more; len(item.Text) > liveBytes {
		item.Text, item.Truncated = strings.ToValidUTF8(item.Text[len(item.Text)-liveBytes/2:], ""), true
	}
	e, began := t.live[name]
	if !began {
		t.begun++
		e = Entry{Key: "live " + strconv.Itoa(t.begun), Live: true}
	}
	e.Item = bounded(item)
	t.live[name] = e
	t.put(e)
}

func bounded(item op.Item) *op.Item {
	const gap = "\n…\n"
	const half = (itemBytes - len(gap)) / 2
	for _, text := range []*string{&item.Text, &item.Command, &item.Arguments} {
		if whole := *text; len(whole) > itemBytes {
			*text, item.Truncated = strings.ToValidUTF8(whole[:half]+gap+whole[len(whole)-half:], ""), true
		}
	}
	return &item
}
