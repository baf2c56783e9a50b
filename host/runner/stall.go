package runner

import (
	"context"
	"sync"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
)

// stallWatch marks a turn that has reported nothing for long, and takes the mark off when it speaks again.
// It only asks for attention: a quiet turn may be a long build.
type stallWatch struct {
	limit time.Duration
	mark  func(stalled bool)

	mu       sync.Mutex
	timer    *time.Timer
	watching bool
	// suspect means that the stored turn may carry the mark, as one that was just adopted may.
	suspect bool
}

func (d *driver) newStallWatch(ctx context.Context) *stallWatch {
	w := &stallWatch{limit: d.StallLimit, suspect: d.turn != "", mark: func(stalled bool) {
		// It fails only for an activation that has ended, which has no turn to mark.
		_ = journal.Insist(ctx, d.Store, func(c *journal.Change) error { return session.MarkStalled(c, d.Activation, stalled) })
	}}
	w.timer = time.AfterFunc(d.StallLimit, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.watching {
			w.suspect = true
			w.mark(true)
			w.timer.Reset(w.limit) // an answer takes the mark off, and the turn may stay quiet after it
		}
	})
	return w
}

func (w *stallWatch) watchForStall(running bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watching = running; running {
		w.timer.Reset(w.limit)
	} else {
		w.timer.Stop()
	}
}

func (w *stallWatch) heard() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.suspect {
		w.suspect = false
		w.mark(false)
	}
	if w.watching {
		w.timer.Reset(w.limit)
	}
}
