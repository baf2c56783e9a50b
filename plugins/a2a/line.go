package a2a

import (
	"context"
	"sync"

	"golang.org/x/time/rate"
)

// maxWaiting bounds one peer's streams and blocking sends together.
const maxWaiting = 16

// line is what the requests of one peer share.
type line struct {
	Peer
	requests *rate.Limiter
	waiting  chan struct{}
	// starting is held from the check of the caps until the task exists.
	starting sync.Mutex
	// enrolled ends at the peer's removal.
	enrolled context.Context
	hangUp   context.CancelFunc
}

// lines keeps those of removed peers too, for a request that was authenticated just before.
type lines struct {
	mu     sync.Mutex
	byPeer map[string]*line
}

func (all *lines) of(peer Peer) *line {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byPeer == nil {
		all.byPeer = map[string]*line{}
	}
	if all.byPeer[peer.ID] == nil {
		l := &line{Peer: peer, requests: rate.NewLimiter(rate.Limit(peer.PerMinute)/60, peer.PerMinute), waiting: make(chan struct{}, maxWaiting)}
		l.enrolled, l.hangUp = context.WithCancel(context.Background())
		all.byPeer[peer.ID] = l
	}
	return all.byPeer[peer.ID]
}

// beginWaiting takes one of the places for a request that waits.
func (l *line) beginWaiting() (done func(), err error) {
	select {
	case l.waiting <- struct{}{}:
		return func() { <-l.waiting }, nil
	default:
		return nil, overCap("waiting_requests", "you have %d streams and blocking sends open; close one, or send with returnImmediately", maxWaiting)
	}
}
