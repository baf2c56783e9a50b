package a2a

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"pgregory.net/rapid"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

func TestPagesHoldEveryTaskOnceAndTheLatestFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tasks, listed []task
		for i, millis := range rapid.SliceOf(rapid.Int64Range(0, 12)).Draw(t, "times") {
			tasks = append(tasks, task{ID: fmt.Sprint("session_", i), UpdatedAt: time.UnixMilli(millis)})
		}
		request := &a2a.ListTasksRequest{PageSize: rapid.IntRange(1, 5).Draw(t, "size")}
		for more := true; more; more = request.PageToken != "" {
			page, response, err := pageOf(slices.Clone(tasks), request)
			if err != nil || len(page) > request.PageSize || response.TotalSize != len(tasks) || len(listed) > len(tasks) {
				t.Fatalf("after %d tasks: a page of %d, %+v, %v", len(listed), len(page), response, err)
			}
			listed, request.PageToken = append(listed, page...), response.NextPageToken
		}
		latestFirst := slices.IsSortedFunc(listed, func(a, b task) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
		if !latestFirst || len(listed) != len(tasks) || len(distinct(listed)) != len(tasks) {
			t.Fatalf("listed %d of %d; in order: %t", len(listed), len(tasks), latestFirst)
		}
	})
}

func TestAnEndingIsALabelThatReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		end := ending{
			rapid.SampledFrom([]outcome{completed, cancelled, failed, budgetSpent, checkFailed, outcomeUnknown}).Draw(t, "outcome"),
			rapid.Int64Min(1).Draw(t, "turn"), time.UnixMilli(rapid.Int64Range(0, 1<<45).Draw(t, "at")),
		}
		if read := parseEnding(end.String()); op.ValidateName(end.String()) != nil || read == nil || *read != end {
			t.Fatalf("%s reads back as %v", end, read)
		}
	})
}

func TestNoLineOfAPeerPassesForTheNodes(t *testing.T) {
	const breaks = "\n\r\v\f\u0085\u2028\u2029"
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("§| "+breaks))).Draw(t, "text")
		for line := range strings.FieldsFuncSeq(message{text: text}.prompt("acme"), func(r rune) bool { return strings.ContainsRune(breaks, r) }) {
			if strings.Contains(line, "§") && !strings.HasPrefix(line, "| ") {
				t.Fatalf("the line %q has no margin", line)
			}
		}
	})
}

// A task can wait days for an answer, and spend only then.
func TestUsageCountsForADayFromATasksEnd(t *testing.T) {
	peer, now := Peer{ID: "acme"}, time.Now()
	endedAgo := func(ago time.Duration, tokens int64) op.Session {
		return op.Session{
			ID: fmt.Sprint("session_", tokens), CreatedAt: now.Add(-72 * time.Hour), Usage: op.Usage{InputTokens: tokens},
			Labels: []string{label(peerLabel, peer.ID), label(endLabel, ending{completed, 1, now.Add(-ago)}.String())},
		}
	}
	ctx := extension.WithNode(t.Context(), func(context.Context, abi.Call) (op.JSON, error) {
		return wire.Marshal(op.Page[op.Session]{Items: []op.Session{endedAgo(23*time.Hour, 700), endedAgo(25*time.Hour, 50)}})
	})
	if use, err := peer.use(ctx); err != nil || use != (Use{Tokens: 700}) {
		t.Fatalf("got %+v, %v; want the 700 tokens of the task that ended 23 hours ago", use, err)
	}
}
