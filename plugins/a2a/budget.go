package a2a

import (
	"context"
	"time"

	"github.com/maiaos/maia/sdk/op"
)

// Use is how much of its caps a peer has taken.
type Use struct {
	Open   int   `json:"open" jsonschema:"its tasks that have not ended"`
	Tokens int64 `json:"tokens" jsonschema:"the cap of each open task, and the usage of the others that ended in the last 24 hours"`
}

func (p Peer) use(ctx context.Context) (Use, error) {
	tasks, err := p.tasks(ctx, label(peerLabel, p.ID))
	if err != nil {
		return Use{}, err
	}
	var use Use
	for _, t := range tasks {
		if t.end != nil && time.Since(t.end.at) > 24*time.Hour { // from its end, as it may have waited for days before it spent
			continue
		}
		tokens, err := familyTokens(ctx, t.Session)
		if err != nil {
			return Use{}, err
		}
		if t.end == nil {
			use.Open++
		}
		if t.end == nil || t.end.outcome == outcomeUnknown {
			tokens = max(tokens, p.TaskTokens)
		}
		use.Tokens += tokens
	}
	return use, nil
}

func familyTokens(ctx context.Context, session op.Session) (tokens int64, err error) {
	members, err := family(ctx, session)
	for _, member := range members {
		tokens += member.Usage.Tokens()
	}
	return tokens, err
}

// admits refuses one more task.
func (c Caps) admits(use Use) error {
	switch {
	case use.Open >= c.OpenTasks:
		return overCap("open_tasks", "your open tasks are at their cap of %d; wait for one, or cancel it", c.OpenTasks)
	case use.Tokens+c.TaskTokens > c.DailyTokens:
		return overCap("daily_tokens", "a task reserves %d tokens, and %d of your %d for 24 hours are taken; try again later", c.TaskTokens, use.Tokens, c.DailyTokens)
	}
	return nil
}
