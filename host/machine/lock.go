package machine

import (
	"context"
	"sync"
)

// keyedLock is a mutex for each key, which holds memory only while it is locked.
type keyedLock struct{ held sync.Map }

func (k *keyedLock) lock(ctx context.Context, key string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		theirs, taken := k.held.LoadOrStore(key, mine)
		if !taken {
			return func() { k.held.Delete(key); close(mine) }, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
