package github

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

const (
	// overlap is how late an entry may appear in one of GitHub's lists.
	overlap = 2 * time.Minute
	// pollBytes bounds the events of one poll. The next goes on from the last.
	pollBytes, pollEvents = 2 << 20, 500
)

// position is how far one repository has been read.
type position struct {
	// From is GitHub's time of the oldest entry that may not be stored yet.
	From time.Time `json:"from"`
	// Heads are the starts of the commits of the pull requests that changed last, by number.
	Heads map[int]string `json:"heads,omitzero"`
}

func (c connector) poll(ctx context.Context, cursor string) (polled extension.Polled, problem error) {
	if c.restFor() == 0 {
		if problem = c.followAll(ctx); c.Secrets["webhook"] == "" {
			var unread error
			polled, unread = c.pollEvents(ctx, cursor)
			problem = cmp.Or(unread, problem)
		}
	}
	if rest := c.restFor(); rest > 0 {
		c.warn(ctx, "polling rests for %s, to keep within GitHub's rate limit", rest.Round(time.Second))
		polled.WaitSeconds = int(rest/time.Second) + 1
	}
	// One repository's fault holds up no other's events or start. It shows at the next poll that has neither.
	if problem != nil && (len(polled.Events) > 0 || polled.More || op.Is(problem, op.Full)) {
		c.warn(ctx, "%v", problem)
		return polled, nil
	}
	return polled, problem
}

func (c connector) pollEvents(ctx context.Context, cursor string) (polled extension.Polled, problem error) {
	before, err := wire.Unmarshal[map[string]position]([]byte(cmp.Or(cursor, "{}")))
	if err != nil {
		return polled, err
	}
	after, bytes := map[string]position{}, 0
	for _, name := range c.Config.Repositories {
		key := strings.ToLower(name)
		if !before[key].From.IsZero() {
			after[key] = before[key]
		}
		if c.restFor() > 0 || bytes > pollBytes {
			continue
		}
		s := repository{c, name}.scanned(ctx, before[key])
		if s == nil {
			continue
		} else if s.err != nil {
			problem = cmp.Or[error](problem, op.AsError(s.err).Within("%s", name))
			continue
		}
		next := s.next
		for _, found := range s.found {
			if (bytes > pollBytes || len(polled.Events) >= pollEvents) && found.at.After(before[key].From) {
				next, bytes = position{found.at, before[key].Heads}, pollBytes+1
				break
			}
			polled.Events, bytes = append(polled.Events, found.NewEvent), bytes+len(found.Data)
		}
		after[key], polled.More = next, polled.More || bytes > pollBytes || before[key].From.IsZero()
	}
	encoded, err := wire.Marshal(after)
	polled.Cursor = string(encoded)
	return polled, cmp.Or(err, problem)
}
