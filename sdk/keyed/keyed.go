// Package keyed has a mutex for each of any number of keys.
package keyed

import (
	"context"
	"sync"
)

// Mutex holds memory for a key only while that is locked.
type Mutex struct{ held sync.Map }

// Lock waits for the key, or until the context ends.
func (m *Mutex) Lock(ctx context.Context, key string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		theirs, taken := m.held.LoadOrStore(key, mine)
		if !taken {
			return func() { m.held.Delete(key); close(mine) }, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
