package abi

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// DecodeMessage reads what a module sent.
func DecodeMessage(data []byte) (Message, error) {
	m, err := decode[Message](data)
	if err == nil && (m.Call == nil) == (m.Reply == nil) {
		return m, malformed("a message has exactly one of call and reply")
	}
	return m, err
}

// DecodeReply reads the reply to a request. What it returns has the request's field, and is within every limit.
// An extension's own error comes back as op.Failed, so that it cannot pass for one of the Node's.
func DecodeReply(request Request, data []byte) (Reply, error) {
	r, err := decode[Reply](data)
	switch {
	case err != nil:
		return Reply{}, err
	case r.Error != nil:
		return Reply{}, ownError(r.Error, request.Tool != nil || request.Place != nil)
	case (r.Gate != nil) != (request.Gate != nil), (r.Poll != nil) != (request.Poll != nil), (r.Receive != nil) != (request.Receive != nil),
		(r.Tool != nil) != (request.Tool != nil), (r.Place != nil) != (request.Place != nil):
		return Reply{}, malformed("it does not answer the call that was made")
	}
	if err := r.check(); err != nil {
		return Reply{}, err
	}
	return r, nil
}

func (r Reply) check() error {
	switch {
	case r.Gate != nil && len(r.Gate.Output) > op.MaxGateOutputBytes:
		return op.Errorf(op.TooLarge, "the gate's output is over the limit of 64 KiB")
	case r.Tool != nil && len(r.Tool.Result) > op.MaxToolResultBytes:
		return op.Errorf(op.TooLarge, "the tool's answer is over the limit of 256 KiB")
	case r.Tool != nil && r.Tool.Result == nil:
		return malformed("the tool has no result")
	case r.Place != nil && !slices.Contains(r.Place.State.Values(), string(r.Place.State)):
		return malformed("the worker's state is none of %v", r.Place.State.Values())
	case r.Poll != nil && len(r.Poll.Cursor) > op.MaxStateValueBytes:
		return op.Errorf(op.TooLarge, "the cursor is over the limit of 64 KiB")
	case r.Poll != nil && len(r.Poll.Events) > op.MaxEventsPerCall, r.Receive != nil && len(r.Receive.Events) > op.MaxEventsPerCall:
		return op.Errorf(op.TooLarge, "one call gives at most %d events", op.MaxEventsPerCall)
	case r.Poll != nil && (r.Poll.WaitSeconds < 0 || r.Poll.WaitSeconds > op.MaxPollSeconds):
		return malformed("wait_seconds is not from 0 to %d", op.MaxPollSeconds)
	case r.Receive != nil && r.Receive.Response.Status != 0 && (r.Receive.Response.Status < 200 || r.Receive.Response.Status > 599):
		return malformed("the status is not from 200 to 599")
	}
	return nil
}

func ownError(own *op.Error, actedOn bool) error {
	code := op.Failed
	// These say which limit or grant it met.
	if slices.Contains([]op.Code{op.Denied, op.Timeout, op.TooLarge, op.Malformed}, own.Code) {
		code = own.Code
	}
	// The caller of a tool or a placement acts on these.
	if actedOn && slices.Contains([]op.Code{op.Invalid, op.NotFound, op.Conflict, op.Full, op.Unavailable, op.OutcomeUnknown}, own.Code) {
		code = own.Code
	}
	return op.Errorf(code, "%.2000s", cmp.Or(own.Message, "it gave no reason")).Next("%.500s", own.Hint)
}

func decode[T any](data []byte) (message T, err error) {
	if len(data) > MaxMessageBytes {
		return message, ErrTooLarge()
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return message, malformed("it is not a JSON object")
	}
	if problem := wire.UnmarshalInput(data, &message); problem != nil {
		return message, malformed("%.300s", strings.Replace(problem.Message, "the input", "it", 1))
	}
	return message, nil
}

// ErrTooLarge refuses a message past MaxMessageBytes.
func ErrTooLarge() error { return op.Errorf(op.TooLarge, "its message is over the limit of 4 MiB") }

func malformed(format string, args ...any) error {
	return op.Errorf(op.Malformed, "its message is malformed: "+format, args...)
}
