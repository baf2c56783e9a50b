package fleet

import (
	"context"
	"iter"
	"sync"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// Change says that what is shown may be out of date.
type Change struct {
	// Lost is why the Node cannot be reached. The first Change after that has All. A merged Fleet is never lost: its inbox
	// has each Node that is down.
	Lost *op.Error `json:"lost,omitzero"`
	// All means that events may have been missed.
	All bool `json:"all,omitzero"`
}

// calm is the least time between two Changes, so that a busy Node is not read again for each event.
const calm = 100 * time.Millisecond

// Changes yields one Change at once, and then one whenever events have come. A slow reader gets them joined. It outlasts
// restarts of the Node, and makes no request while that is quiet.
func (f Fleet) Changes(ctx context.Context) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		var mu sync.Mutex
		var pending Change
		ready := make(chan struct{}, 1)
		go f.watch(ctx, func(edit func(*Change)) {
			mu.Lock()
			defer mu.Unlock()
			if edit(&pending); len(ready) == 0 {
				ready <- struct{}{}
			}
		})
		for {
			select {
			case <-ready:
			case <-ctx.Done():
				return
			}
			mu.Lock()
			change := pending
			pending = Change{}
			if len(ready) > 0 { // for an edit that has just been taken too
				<-ready
			}
			mu.Unlock()
			if !yield(change) {
				return
			}
			time.Sleep(calm)
		}
	}
}

func (f Fleet) watch(ctx context.Context, note func(edit func(*Change))) {
	event := func(event op.Event) { note(func(c *Change) { c.All = c.All || event.Type == op.GapEvent }) }
	all := func() { note(func(c *Change) { *c = Change{All: true} }) }
	if f.members == nil {
		f.follow(ctx, 0, observer{all, event, func(lost *op.Error) { note(func(c *Change) { *c = Change{Lost: lost} }) }})
	}
	for _, member := range f.members {
		member.reach.CompareAndSwap(nil, connecting)
	}
	for _, member := range f.members {
		saw := func(lost *op.Error) {
			member.reach.Store(&reach{lost})
			all()
		}
		go member.follow(ctx, 0, observer{func() { saw(nil) }, event, saw})
	}
}
