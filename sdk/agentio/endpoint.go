package agentio

import (
	"net/http"
	"regexp"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// RetryHint is the next step after a failure that nobody can mend.
const RetryHint = "send the prompt again with `maia session send`"

// statusOverloaded is Anthropic's own.
const statusOverloaded = 529

const (
	overloadWords = `(?i)overloaded|at capacity`
	// These are the words of the HTTP clients in Node.js, Bun and Codex.
	connectionWords = `(?i)connection (error|failed|refused|reset|closed|lost|was closed)|unable to connect|ECONN|` +
		`fetch failed|timed out|^terminated\b|error sending request|error decoding response body`
)

// ReasonIn types an error that has no HTTP status, such as one in the middle of a stream, by its words.
func ReasonIn(words string) op.Reason {
	switch {
	case regexp.MustCompile(overloadWords).MatchString(words):
		return op.Overloaded
	case regexp.MustCompile(connectionWords).MatchString(words):
		return op.Unreachable
	}
	return op.ModelError
}

// ReasonOf types an endpoint's HTTP status. Zero means that there was no answer.
func ReasonOf(status int) op.Reason {
	switch status {
	case 0:
		return op.Unreachable
	case http.StatusUnauthorized, http.StatusForbidden:
		return op.AuthRefused
	case http.StatusPaymentRequired:
		return op.UsageLimit
	case http.StatusTooManyRequests:
		return op.RateLimited
	case http.StatusServiceUnavailable, statusOverloaded:
		return op.Overloaded
	}
	return op.ModelError
}

// EndpointFailure words a failure of the model's endpoint, alike for every agent. login is the command that renews the
// agent's own login, if it has one.
func EndpointFailure(launch executor.Launch, reason op.Reason, detail, login string) *op.Failure {
	what, hint := "the model failed", RetryHint
	switch reason {
	case op.Unreachable:
		what, hint = "the model's endpoint cannot be reached", "check the network, and the Connection's URL with `maia connection list`"
	case op.AuthRefused:
		what, hint = "the gateway refused the key", "set the key with `maia connection update "+launch.Connection+" --key-stdin`"
		if launch.Gateway == nil && login != "" {
			what, hint = "the agent's login was refused", "sign in again with `"+login+"`"
		}
	case op.UsageLimit:
		what, hint = "the quota is spent", "wait for the limit to reset, or use another Connection"
	case op.RateLimited:
		what, hint = "there were too many requests", "wait a little, then "+RetryHint
	case op.Overloaded:
		what, hint = "the model is overloaded", "wait a little, then "+RetryHint
	case op.SandboxFailed:
		what, hint = "the agent's sandbox failed", "run `maia doctor`"
	}
	return &op.Failure{Reason: reason, Message: what + ": " + detail, Hint: hint}
}
