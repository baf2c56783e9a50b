package store

import (
	"context"
	"errors"
	"sync"
)

const maxReaders = 4

// readers lends the connection that was used last, whose statements are compiled and whose pages are at hand.
// So the others are opened only when reads overlap.
type readers struct {
	// lent has a value for each connection that is in use.
	lent chan struct{}
	mu   sync.Mutex
	idle []*connection
}

// take returns nil when a connection has to be opened.
func (r *readers) take() (reader *connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		reader, r.idle = r.idle[last], r.idle[:last]
	}
	return reader
}

func (r *readers) put(reader *connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, reader)
}

// close waits for those that are in use.
func (r *readers) close() (err error) {
	for range maxReaders {
		r.lent <- struct{}{}
	}
	for _, reader := range r.idle {
		err = errors.Join(err, reader.close())
	}
	return err
}

func (s *Store) read(ctx context.Context, fn func(*Tx) error) (err error) {
	select {
	case s.readers.lent <- struct{}{}:
	case <-s.closing:
		return errClosed()
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-s.readers.lent }()
	reader := s.readers.take()
	if reader == nil {
		if reader, err = connect(s.db, "PRAGMA query_only = 1"); err != nil {
			return failed(err)
		}
	}
	defer s.readers.put(reader)
	return reader.view(fn)
}
