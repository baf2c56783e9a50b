package github

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// limits is what GitHub last said of the rate limits.
type limits struct {
	// blocked is when the next request may go. low is when the reserve, which polls leave to the tools, is whole again.
	blocked, low time.Time
	// strikes counts the secondary limits in a row that named no wait.
	strikes int
}

// reserveShare says that polls leave a fifth of the limit.
const reserveShare = 5

// note reports whether the answer was a refusal for a rate limit.
func (l *limits) note(response op.HTTPResponse, now time.Time) (limited bool) {
	number := func(name string) (int64, bool) {
		value, err := strconv.ParseInt(response.Headers.Get(name), 10, 64)
		return value, err == nil
	}
	remaining, told := number("X-RateLimit-Remaining")
	limit, _ := number("X-RateLimit-Limit")
	resetAt, _ := number("X-RateLimit-Reset")
	reset := now.Add(time.Unix(resetAt, 0).Sub(serverTime(response, now)))
	if told && remaining < limit/reserveShare {
		l.low = reset
	}
	switch seconds, named := number("Retry-After"); {
	case response.Status != http.StatusForbidden && response.Status != http.StatusTooManyRequests:
		l.strikes = 0
		return false
	case named:
		l.blocked = now.Add(time.Duration(seconds) * time.Second)
	case told && remaining == 0:
		l.blocked = reset.Add(time.Second)
	case response.Status == http.StatusTooManyRequests || bytes.Contains(response.Body, []byte("rate limit")):
		l.blocked = now.Add(time.Minute << min(l.strikes, 5))
		l.strikes++
	default:
		return false
	}
	return true
}

// serverTime is GitHub's own, which the times in its answers are compared with.
func serverTime(response op.HTTPResponse, otherwise time.Time) time.Time {
	at, _ := http.ParseTime(response.Headers.Get("Date"))
	return cmp.Or(at, otherwise)
}

// awaitTurn waits out a rate limit that ends well within the call's own time.
func (c connector) awaitTurn(ctx context.Context) error {
	c.mu.Lock()
	until := c.limits.blocked
	c.mu.Unlock()
	if deadline, _ := ctx.Deadline(); until.After(time.Now()) && until.Add(20*time.Second).After(deadline) {
		return op.Errorf(op.Full, "GitHub's rate limit lasts until %s", until.UTC().Format(time.RFC3339)).Next("try again then")
	}
	return pause(ctx, time.Until(until))
}

// restFor is how long polls must rest.
func (c connector) restFor() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return min(max(time.Until(c.limits.low), time.Until(c.limits.blocked), 0), time.Hour)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
