package codex

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

const (
	retryHint       = "send the prompt again with `maia session send`"
	unreachableHint = "check the network, and the Connection's URL with `maia connection list`"
)

// failureOf types one of Codex's errors.
func (c *conversation) failureOf(report gjson.Result) *op.Failure {
	// While Codex retries, the message only counts the attempts.
	detail := cmp.Or(report.Get("additionalDetails").Str, report.Get("message").Str, "Codex gave no reason")
	failure := &op.Failure{Reason: reasonOf(report.Get("codexErrorInfo"), detail), Message: detail, Hint: retryHint}
	switch failure.Reason {
	case op.AuthRefused:
		failure.Message, failure.Hint = "Codex's login was refused: "+detail, "sign in again with `codex login`"
		if c.launch.Gateway != nil {
			failure.Message, failure.Hint = "the gateway refused the key: "+detail, "set the key with `maia connection update "+c.launch.Connection+" --key-stdin`"
		}
	case op.UsageLimit:
		failure.Hint, failure.ResetsAt = "wait for the limit to reset, or use another Connection", c.server.resetsAt
	case op.RateLimited:
		failure.Hint = "wait a little, then " + retryHint
	case op.Unreachable:
		failure.Message, failure.Hint = "the model's endpoint cannot be reached: "+detail, unreachableHint
	case op.SandboxFailed:
		failure.Hint = "run `maia doctor`"
	}
	return failure
}

// reasonOf reads Codex's error code, which is a string, or an object with one key that may hold an HTTP status.
func reasonOf(code gjson.Result, detail string) op.Reason {
	status := code.Get("*.httpStatusCode").Int()
	switch {
	case code.Str == "unauthorized", status == http.StatusUnauthorized, status == http.StatusForbidden:
		return op.AuthRefused
	case code.Str == "usageLimitExceeded", strings.HasSuffix(code.Str, "SpendLimitExceeded"), status == http.StatusPaymentRequired:
		return op.UsageLimit
	case code.Str == "rateLimitExceeded", status == http.StatusTooManyRequests:
		return op.RateLimited
	case code.Str == "sandboxError":
		return op.SandboxFailed
	case status == 0 && (code.Get("*ConnectionFailed").Exists() || strings.Contains(detail, "error sending request")):
		return op.Unreachable
	}
	return op.ModelError
}

// spentUntil is when the last of an account's spent windows resets, or the zero time.
func spentUntil(limits gjson.Result) (until time.Time) {
	for _, window := range []gjson.Result{limits.Get("primary"), limits.Get("secondary")} {
		seconds := window.Get("resetsAt").Int()
		if resets := time.Unix(seconds, 0).UTC(); seconds > 0 && window.Get("usedPercent").Float() >= 100 && resets.After(until) {
			until = resets
		}
	}
	return until
}
