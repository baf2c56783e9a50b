package store

import (
	"context"
	"sync"
)

// Topic names something that a commit can change and a loop can wait for.
type Topic string

type signals struct {
	mu       sync.Mutex
	watchers map[Topic]map[chan struct{}]struct{}
}

// Watch returns a channel that has a value whenever a commit has woken one of the topics since the last receive.
// Watch first and read second, so that no commit falls between.
func (s *Store) Watch(topics ...Topic) (changed <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	s.signals.mu.Lock()
	defer s.signals.mu.Unlock()
	if s.signals.watchers == nil {
		s.signals.watchers = map[Topic]map[chan struct{}]struct{}{}
	}
	for _, topic := range topics {
		if s.signals.watchers[topic] == nil {
			s.signals.watchers[topic] = map[chan struct{}]struct{}{}
		}
		s.signals.watchers[topic][signal] = struct{}{}
	}
	return signal, func() {
		s.signals.mu.Lock()
		defer s.signals.mu.Unlock()
		for _, topic := range topics {
			delete(s.signals.watchers[topic], signal)
			if len(s.signals.watchers[topic]) == 0 {
				delete(s.signals.watchers, topic)
			}
		}
	}
}

func (s *signals) raise(topics []Topic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		for signal := range s.watchers[topic] {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	}
}

// Await reads again after each commit on the topic, until the read is ready or fails.
func (s *Store) Await[T any](ctx context.Context, topic Topic, read func(*Tx) (result T, ready bool, err error)) (T, error) {
	changed, stop := s.Watch(topic)
	defer stop()
	for {
		var ready bool
		result, err := s.Read(ctx, func(tx *Tx) (result T, err error) {
			result, ready, err = read(tx)
			return result, err
		})
		if ready || err != nil {
			return result, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}
