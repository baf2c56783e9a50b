package store

import (
	"context"
	"sync"
)

// Cache keeps reads of what seldom changes, such as credentials, for as long as no commit has called Outdate.
type Cache[K comparable, V any] struct {
	mu         sync.Mutex
	generation uint64
	entries    map[K]V
}

// Get returns the kept value, or reads it. An error is not kept, so a stranger cannot make the cache grow.
func (c *Cache[K, V]) Get(ctx context.Context, s *Store, key K, read func(*Tx) (V, error)) (V, error) {
	c.mu.Lock()
	if now := s.generation.Load(); c.entries == nil || c.generation != now {
		c.generation, c.entries = now, map[K]V{}
	}
	entries := c.entries // a read that a commit overtakes lands in a map that is then dropped
	value, kept := entries[key]
	c.mu.Unlock()
	if kept {
		return value, nil
	}
	value, err := s.Read(ctx, read)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		entries[key] = value
	}
	return value, err
}

// Outdate empties every Cache when the transaction commits, before its callers are answered.
func (tx *Tx) Outdate() { tx.outdates = true }
