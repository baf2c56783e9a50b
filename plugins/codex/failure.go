package codex

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/op"
)

// failureOf types one of Codex's errors.
func (c *conversation) failureOf(report gjson.Result) *op.Failure {
	// While Codex retries, the message only counts the attempts.
	detail := cmp.Or(report.Get("additionalDetails").Str, report.Get("message").Str, "Codex gave no reason")
	failure := agentio.EndpointFailure(c.launch, reasonOf(report.Get("codexErrorInfo"), detail), detail, "codex login")
	if failure.Reason == op.UsageLimit {
		failure.ResetsAt = c.server.resetsAt
	}
	return failure
}

// reasonOf reads Codex's error code, which is a string, or an object with one key that may hold an HTTP status.
func reasonOf(code gjson.Result, detail string) op.Reason {
	status := code.Get("*.httpStatusCode").Int()
	switch {
	case code.Str == "unauthorized":
		return op.AuthRefused
	case code.Str == "usageLimitExceeded", strings.HasSuffix(code.Str, "SpendLimitExceeded"):
		return op.UsageLimit
	case code.Str == "rateLimitExceeded":
		return op.RateLimited
	case code.Str == "sandboxError":
		return op.SandboxFailed
	case code.Str == "serverOverloaded":
		return op.Overloaded
	case status != 0, code.Get("*ConnectionFailed").Exists():
		return agentio.ReasonOf(int(status))
	}
	return agentio.ReasonIn(detail)
}
