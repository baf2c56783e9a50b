package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

const (
	probeLimit      = 8 * time.Second
	retryHint       = "send the prompt again with `maia session send`"
	unreachableHint = "check the network, and the Connection's URL with `maia connection list`"
	noConnection    = "the connection failed"
)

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
	limited := status == http.StatusTooManyRequests || t.trouble.code == "rate_limit"
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden || t.trouble.code == "authentication_failed"
	switch {
	case refused && t.launch.Gateway == nil:
		return &op.Failure{Reason: op.AuthRefused, Message: title + "'s login was refused: " + detail, Hint: "sign in again with `" + loginCommand + "`"}
	case refused:
		return &op.Failure{
			Reason: op.AuthRefused, Message: "the gateway refused the key: " + detail,
			Hint: "set the key with `maia connection update " + t.launch.Connection + " --key-stdin`",
		}
	case status == http.StatusPaymentRequired, t.trouble.code == "billing_error", limited && (t.trouble.spent || says("usage limit")):
		return &op.Failure{Reason: op.UsageLimit, Message: detail, Hint: "wait for the limit to reset, or use another Connection", ResetsAt: t.trouble.resetsAt}
	case limited:
		return &op.Failure{Reason: op.RateLimited, Message: "too many requests: " + detail, Hint: "wait a little, then " + retryHint}
	case status == 0 && says("connect"):
		return &op.Failure{Reason: op.Unreachable, Message: "the model's endpoint cannot be reached: " + detail, Hint: unreachableHint}
	}
	return &op.Failure{Reason: op.ModelError, Message: "the model failed: " + detail, Hint: retryHint}
}

// probeGateway tells a silent gateway from a slow model: a live one answers another request, if only to refuse it.
func probeGateway(ctx context.Context, launch executor.Launch) <-chan *op.Failure {
	found := make(chan *op.Failure, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, probeLimit)
		defer cancel()
		transport := sandbox.Transport(launch.Env)
		defer transport.CloseIdleConnections()
		if request, err := http.NewRequestWithContext(ctx, http.MethodGet, launch.Gateway.URL+"/v1/models", nil); err == nil {
			if answer, err := transport.RoundTrip(request); err == nil {
				answer.Body.Close()
			}
		}
		var failure *op.Failure
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			failure = &op.Failure{Reason: op.Unreachable, Message: "the gateway at " + launch.Gateway.URL + " does not answer", Hint: unreachableHint}
		}
		found <- failure
	}()
	return found
}
