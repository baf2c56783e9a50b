package node

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestANodeRestsOnceAfterEachSpellOfWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		called, committed := make(chan struct{}, 1), make(chan struct{}, 1)
		var rests atomic.Int64
		go whenIdle(ctx, called, committed, func() { rests.Add(1) })
		want := func(count int64, after time.Duration) {
			t.Helper()
			time.Sleep(after)
			if synctest.Wait(); rests.Load() != count {
				t.Fatalf("it has rested %d times, not %d", rests.Load(), count)
			}
		}
		want(1, time.Hour)
		for i, work := range []chan struct{}{called, committed} {
			for range 10 {
				select {
				case work <- struct{}{}:
				default:
				}
				want(int64(i+1), lull*3/4)
			}
			want(int64(i+2), 2*lull)
			want(int64(i+2), time.Hour)
		}
	})
}
