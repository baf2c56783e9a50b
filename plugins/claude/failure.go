package claude

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/op"
)

const noConnection = "the connection failed"

// trouble gathers what several frames say of one error.
type trouble struct {
	// code is Claude Code's name for it.
	code string
	// since is the time of the first retry.
	since    time.Time
	spent    bool
	resetsAt time.Time
}

func (t *trouble) noteLimit(info gjson.Result) {
	t.spent = info.Get("status").Str == "rejected"
	if seconds := info.Get("resetsAt").Int(); t.spent && seconds > 0 {
		t.resetsAt = time.Unix(seconds, 0).UTC()
	}
}

// retry lets Claude Code try again, while that may help and would not outlast the turn's patience.
func (t *turn) retry(frame gjson.Result) {
	status := frame.Get("error_status").Int()
	detail := fmt.Sprintf("status %d (%s)", status, frame.Get("error").Str)
	if status == 0 {
		detail = noConnection
	}
	t.trouble.code = frame.Get("error").Str
	failure, first := t.failure(status, detail), t.trouble.since.IsZero()
	if first {
		t.trouble.since = time.Now()
	}
	delay := time.Duration(frame.Get("retry_delay_ms").Int()) * time.Millisecond
	refreshable := first && t.launch.Gateway == nil // a login's token may only have expired
	if failure.Reason == op.AuthRefused && !refreshable || time.Since(t.trouble.since)+delay > patience {
		t.stop(failure)
	} else if first {
		t.report.Item(op.Item{ID: newUUID(), Kind: op.ErrorItem, Text: "Trying the model again: " + detail})
	}
}

func detailOf(result gjson.Result) string {
	return cmp.Or(result.Get("result").Str, result.Get("errors.0").Str, result.Get("terminal_reason").Str, title+" gave no reason")
}

func (t *turn) failure(status int64, detail string) *op.Failure {
	says := func(words string) bool { return strings.Contains(strings.ToLower(detail), words) }
	reason := agentio.ReasonOf(int(status))
	switch code := t.trouble.code; {
	case code == "authentication_failed":
		reason = op.AuthRefused
	case code == "billing_error", (code == "rate_limit" || reason == op.RateLimited) && (t.trouble.spent || says("usage limit")):
		reason = op.UsageLimit
	case code == "rate_limit":
		reason = op.RateLimited
	case code == "overloaded":
		reason = op.Overloaded
	case status == 0 && !says("connect"):
		reason = agentio.ReasonIn(detail)
	}
	failure := agentio.EndpointFailure(t.launch, reason, detail, loginCommand)
	failure.ResetsAt = t.trouble.resetsAt
	return failure
}
