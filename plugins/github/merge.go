package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

type mergeOrder struct {
	numbered
	SHA    string `json:"sha"`
	Method string `json:"method"`
}

// merge leaves it to the repository's branch protection to ask for checks and reviews.
func (r repository) merge(ctx context.Context, _ op.ToolCall, in mergeOrder) (written, error) {
	r.merges.mu.Lock() // its events may come before its answer
	defer r.merges.mu.Unlock()
	var description string
	merged, err := once(ctx, func() (written, bool, error) {
		p, err := get[pull](ctx, r, "/pulls/%d", in.Number)
		description = p.Body
		return written{SHA: p.MergeCommit}, !p.MergedAt.IsZero() && p.Head.SHA == in.SHA, err
	}, func() (written, error) {
		return write[written](ctx, r, http.MethodPut, r.url("/pulls/%d/merge", in.Number), map[string]string{"sha": in.SHA, "merge_method": cmp.Or(in.Method, "merge")})
	})
	if err != nil {
		return written{}, err
	}
	keys := []string{r.pullKey(in.Number), merged.SHA}
	for _, match := range closesIssue().FindAllStringSubmatch(description, 10) {
		number, _ := strconv.Atoi(match[1]) // the pattern has checked it
		keys = append(keys, r.pullKey(number))
	}
	return merged, r.merges.add(ctx, keys...)
}

var closesIssue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d{1,9})\b`)
})

func (r repository) pullKey(number int) string {
	return fmt.Sprintf("%s#%d", strings.ToLower(r.fullName), number)
}

// merges holds the last pull requests that Maia merged, their commits, and the issues that they closed.
type merges struct {
	mu sync.Mutex
	// keys is nil until it is read from the state.
	keys []string
}

const mergesKey, keptMerges = "merges", 200

func (m *merges) load(ctx context.Context) error {
	if m.keys != nil {
		return nil
	}
	stored, err := extension.Call(ctx, op.StateGet, op.StateKey{Key: mergesKey})
	if err == nil {
		m.keys = append([]string{}, strings.Fields(stored.Value)...)
	}
	return err
}

func (m *merges) has(ctx context.Context, key string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.load(ctx)
	return slices.Contains(m.keys, key), err
}

// add runs under the lock.
func (m *merges) add(ctx context.Context, keys ...string) error {
	if err := m.load(ctx); err != nil {
		return err
	}
	m.keys = append(m.keys[max(0, len(m.keys)-keptMerges):], keys...)
	_, err := extension.Call(ctx, op.StatePut, op.StatePutInput{Key: mergesKey, Value: strings.Join(m.keys, " ")})
	return err
}
