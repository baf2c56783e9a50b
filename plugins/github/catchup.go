package github

import (
	"context"
	"time"
)

// scanLimit bounds one scan, however many polls it spans.
const scanLimit = 30 * time.Minute

// runningScan is one that may outlast the poll that began it, as the catch-up after a long downtime does.
type runningScan struct {
	scan
	from time.Time
	done chan struct{}
	next position
}

// scanned returns the scan from a position, or nil when it needs more time than this poll has. The next poll then waits for the same one.
func (r repository) scanned(ctx context.Context, from position) *runningScan {
	r.mu.Lock()
	s := r.scans[r.fullName]
	if s == nil || !s.from.Equal(from.From) {
		s = &runningScan{repository: r, position: from, from: from.From, done: make(chan struct{})}
		r.scans[r.fullName] = s
		go func() {
			defer close(s.done)
			lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), scanLimit)
			defer cancel()
			s.next, s.err = s.run(lasting)
		}()
	}
	r.mu.Unlock()
	deadline, _ := ctx.Deadline()
	select {
	case <-time.After(time.Until(deadline) * 3 / 4):
		return nil
	case <-s.done:
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.scans, r.fullName)
	return s
}
