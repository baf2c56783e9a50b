package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

// The SDK gives the messages, and agentio carries them. The SDK's own connection ends when 1,024 notifications are
// waiting, which the replay of a long history brings about, and at any line over 10 MiB.

// envelope is a JSON-RPC message. It goes through encoding/json, which the SDK's types are written for.
type envelope[T any] struct {
	Version string                 `json:"jsonrpc"`
	ID      json.RawMessage        `json:"id,omitempty"`
	Method  string                 `json:"method,omitempty"`
	Params  *T                     `json:"params,omitempty"`
	Result  *T                     `json:"result,omitempty"`
	Error   *protocol.RequestError `json:"error,omitempty"`
}

func (c *conversation) send[T any](message envelope[T]) {
	message.Version = "2.0"
	line, err := json.Marshal(message)
	if err != nil {
		c.Child.Kill() // the failure then arrives by way of its frames
		return
	}
	c.Child.Send(json.RawMessage(line))
}

// request returns a test for the reply. It sends in the background, since the agent may write before it reads.
func (c *conversation) request[T any](method string, params T) (isReply func(gjson.Result) bool, sent <-chan struct{}) {
	c.lastRequest++
	id, done := strconv.FormatInt(c.lastRequest, 10), make(chan struct{})
	go func() {
		defer close(done)
		c.send(envelope[T]{ID: json.RawMessage(id), Method: method, Params: &params})
	}()
	return func(frame gjson.Result) bool { return !frame.Get("method").Exists() && frame.Get("id").Raw == id }, done
}

// call is for the time before the first turn. It drops notifications, which are a replay of the history.
func (c *conversation) call[T any](ctx context.Context, method string, params T) (gjson.Result, error) {
	isReply, _ := c.request(method, params)
	var reply gjson.Result
	err := c.ReadUntil(ctx, func(frame gjson.Result) bool {
		reply = frame
		c.decline(frame)
		c.bill.note(frame.Get("params.update"))
		return isReply(frame)
	})
	if refusal := reply.Get("error"); err == nil && refusal.IsObject() {
		err = c.failureOf(refusal, op.LaunchFailed, "check the Connection's command and variables with `maia connection list`")
	}
	return reply.Get("result"), err
}

// decline answers a frame that is a request, so that the agent does not wait.
func (c *conversation) decline(frame gjson.Result) {
	if method, id := frame.Get("method"), frame.Get("id"); method.Exists() && id.Exists() {
		go c.send(envelope[struct{}]{ID: json.RawMessage(id.Raw), Error: protocol.NewMethodNotFound(method.Str)})
	}
}

func (c *conversation) failureOf(refusal gjson.Result, otherwise op.Reason, hint string) *op.Failure {
	failure := &op.Failure{Reason: otherwise, Message: c.title + " failed: " + cmp.Or(refusal.Get("message").Str, "it gave no reason"), Hint: hint}
	if data := refusal.Get("data"); data.Exists() {
		failure.Message += " " + data.String()
	}
	if refusal.Get("code").Int() == int64(protocol.NewAuthRequired(nil).Code) {
		failure.Reason, failure.Hint = op.AuthRefused, "the agent has no login in its sandbox; give the Connection a gateway, and pass it {gateway} and {key}"
	}
	return failure
}
