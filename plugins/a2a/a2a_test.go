package a2a

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"pgregory.net/rapid"

	"github.com/maiaos/maia/sdk/op"
)

func TestPagesHoldEveryTaskOnceAndTheLatestFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tasks, listed []task
		for i, millis := range rapid.SliceOf(rapid.Int64Range(0, 12)).Draw(t, "times") {
			tasks = append(tasks, task{Session: op.Session{ID: fmt.Sprint("session_", i), UpdatedAt: time.UnixMilli(millis)}})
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
