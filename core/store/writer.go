package store

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
)

// maxBatch bounds how long the first command of a transaction waits for the others.
const maxBatch = 64

var (
	beginRead       = SQL(`BEGIN`)
	beginWrite      = SQL(`BEGIN IMMEDIATE`)
	commit          = SQL(`COMMIT`)
	rollback        = SQL(`ROLLBACK`)
	savepoint       = SQL(`SAVEPOINT command`)
	release         = SQL(`RELEASE command`)
	undoToSavepoint = SQL(`ROLLBACK TO command`)
)

type write struct {
	fn   func(*Tx) error
	err  error
	done chan struct{}
}

// Write runs fn atomically, and returns once its changes are durable. An error from fn undoes fn alone.
// It must do no I/O. Once fn is queued, the context no longer matters: the caller always learns the outcome.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	w := &write{fn: fn, done: make(chan struct{})}
	select {
	case s.writes <- w:
	case <-s.closing:
		return errClosed()
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-w.done:
	case <-s.closed:
		select {
		case <-w.done:
		default:
			return errClosed()
		}
	}
	return w.err
}

func (s *Store) writeLoop() {
	defer close(s.closed)
	for {
		select {
		case first := <-s.writes:
			s.commitBatch(first)
		case chore := <-s.chores:
			chore()
		case <-s.closing:
			return
		}
	}
}

// commitBatch runs the first write and those that arrive meanwhile as one transaction.
func (s *Store) commitBatch(first *write) {
	tx := newTx(s.writer)
	beginWrite.Exec(tx)
	batch := []*write{first}
	first.runIn(tx)
	for len(batch) < maxBatch && len(s.writes) > 0 && tx.err == nil {
		next := <-s.writes
		batch = append(batch, next)
		next.runIn(tx)
	}
	s.ride(tx)
	commit.Exec(tx)

	if tx.err != nil {
		rollback.Exec(newTx(s.writer))
		for _, w := range batch {
			w.err = failed(tx.err)
		}
	} else {
		if tx.outdates {
			s.generation.Add(1)
		}
		for _, publish := range tx.afterCommit {
			publish()
		}
		s.signals.raise(tx.topics)
	}
	for _, w := range batch {
		close(w.done)
	}
}

// rider is a write that joins every batch which wakes its topic.
type rider struct {
	topic Topic
	fn    func(*Tx) error
}

// Ride runs fn at the end of each batch that wakes a topic, so that a cause and its consequence share one sync.
// It runs again while it wakes the topic itself. A store has one rider at a time.
func (s *Store) Ride(topic Topic, fn func(*Tx) error) (stop func()) {
	s.rider.Store(&rider{topic, fn})
	return func() { s.rider.Store(nil) }
}

func (s *Store) ride(tx *Tx) {
	for r, seen := s.rider.Load(), 0; r != nil && tx.err == nil && slices.Contains(tx.topics[seen:], r.topic); {
		w := &write{fn: r.fn}
		seen = len(tx.topics)
		w.runIn(tx)
		if w.err != nil {
			slog.Error("a write that rides on others failed", "topic", r.topic, "error", w.err)
		}
	}
}

func (w *write) runIn(tx *Tx) {
	hooks, topics := len(tx.afterCommit), len(tx.topics)
	savepoint.Exec(tx)
	defer func() {
		if fault := recover(); fault != nil { // one handler's bug must not stop the only writer
			w.err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		}
		if w.err != nil {
			undoToSavepoint.Exec(tx)
			tx.afterCommit, tx.topics = tx.afterCommit[:hooks], tx.topics[:topics]
			clear(tx.memos)
		}
		release.Exec(tx)
	}()
	w.err = w.fn(tx)
}
