package node

import (
	"context"
	"net/http"
	"time"
)

// lull is how long a Node has no call and no commit before it counts as idle.
const lull = 2 * time.Second

// noting tells called, without waiting, of each call that the handler has answered.
func noting(handler http.Handler, called chan<- struct{}) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		select {
		case called <- struct{}{}:
		default:
		}
	})
}

// whenIdle acts once after each spell of work, and then sleeps until the next. Each channel holds one signal.
func whenIdle(ctx context.Context, called, committed <-chan struct{}, act func()) {
	for {
		select {
		case <-time.After(lull):
		case <-ctx.Done():
			return
		}
		if len(called)+len(committed) == 0 {
			act()
		}
		select {
		case <-called:
		case <-committed:
		case <-ctx.Done():
			return
		}
		for _, stirred := range []<-chan struct{}{called, committed} {
			if len(stirred) > 0 {
				<-stirred
			}
		}
	}
}
