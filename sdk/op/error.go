package op

import (
	"errors"
	"fmt"
)

// Code names a kind of refusal or fault. Programs branch on it; messages are for people.
type Code string

// The error codes.
const (
	BadUsage             Code = "usage"
	ConfirmationRequired Code = "confirmation_required"
	Invalid              Code = "invalid"
	TooLarge             Code = "too_large"
	Conflict             Code = "conflict"
	Held                 Code = "held"
	OverBudget           Code = "over_budget"
	NotFound             Code = "not_found"
	NoNode               Code = "no_node"
	VersionMismatch      Code = "version_mismatch"
	NotInstalled         Code = "not_installed"
	NotApproved          Code = "not_approved"
	NotSignedIn          Code = "not_signed_in"
	Unavailable          Code = "unavailable"
	Failed               Code = "failed"
	Malformed            Code = "malformed"
	Internal             Code = "internal"
	Full                 Code = "full"
	Timeout              Code = "timeout"
	StoreFailed          Code = "store_failed"
	OutcomeUnknown       Code = "outcome_unknown"
	Unauthenticated      Code = "unauthenticated"
	Denied               Code = "denied"
)

// Values implements Enum.
func (Code) Values() []string {
	return []string{
		"usage", "confirmation_required", "invalid", "too_large", "conflict", "held", "over_budget", "not_found", "no_node", "version_mismatch",
		"not_installed", "not_approved", "not_signed_in", "unavailable", "failed", "malformed", "internal", "full", "timeout",
		"store_failed", "outcome_unknown", "unauthenticated", "denied",
	}
}

// Exit is the exit status of a command that ends with this code.
func (c Code) Exit() int {
	switch c {
	case BadUsage, ConfirmationRequired:
		return 64
	case Invalid, TooLarge, Conflict:
		return 65
	case NotFound:
		return 66
	case NoNode, VersionMismatch, NotInstalled, NotApproved, NotSignedIn, Unavailable:
		return 69
	case Full, Held, Timeout, StoreFailed:
		return 75
	case OutcomeUnknown:
		return 76
	case Unauthenticated, Denied:
		return 77
	default:
		return 70
	}
}

// Error is the one shape of every refusal and fault.
type Error struct {
	Code      Code   `json:"code"`
	Message   string `json:"message" jsonschema:"the cause"`
	Retryable bool   `json:"retryable" jsonschema:"whether the same call may succeed later"`
	Hint      string `json:"hint" jsonschema:"the next step"`
	Subject   string `json:"subject,omitzero" jsonschema:"the name of what the error is about, when a program needs it"`
}

// Errorf builds an error that names its cause. Add the next step with Next.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Retryable: code.Exit() == 75 || code == NoNode}
}

// Next sets the step that the caller should take.
func (e *Error) Next(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Within returns a copy whose message starts with where the fault is.
func (e *Error) Within(format string, args ...any) *Error {
	placed := *e
	placed.Message = fmt.Sprintf(format, args...) + ": " + e.Message
	return &placed
}

// About sets the subject.
func (e *Error) About(subject string) *Error {
	e.Subject = subject
	return e
}

func (e *Error) Error() string { return e.Message }

// AsError returns the typed error within err. Any other error is a fault of Maia or of its machine.
func AsError(err error) *Error {
	if typed, ok := errors.AsType[*Error](err); ok {
		return typed
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return Errorf(Failed, "%s", failure.Message).Next("%s", failure.Hint)
	}
	return Errorf(Internal, "%v", err).Next("run `maia doctor`")
}

// Is reports whether err carries this code.
func Is(err error, code Code) bool {
	typed, ok := errors.AsType[*Error](err)
	return ok && typed.Code == code
}
