package codex

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/op"
)

// appServer is the connection to Codex. One goroutine at a time uses it.
type appServer struct {
	child  *agentio.Child
	lastID int64
	// vital names the MCP server that Codex must not go on without. lacking is set when it failed to start.
	vital   string
	lacking *op.Failure

	// What Codex says of the thread and the account, in a turn or between turns.
	totalTokens int64
	resetsAt    time.Time
}

// event is a reply, a notification or a request.
type event struct {
	// replyTo is the ID of the request that this answers, or zero.
	replyTo int64
	// request is the ID of a request from Codex, which waits until it is answered.
	request jsontext.Value
	method  string
	// body is the result or the parameters.
	body gjson.Result
	// refusal is the error of a reply.
	refusal error
}

func (s *appServer) send[P any](method string, params P) (id int64) {
	s.lastID++
	s.child.Send(request[P]{ID: s.lastID, Method: method, Params: params})
	return s.lastID
}

// call sends a request and waits for its reply, outside a turn.
func (s *appServer) call[P any](ctx context.Context, method string, params P) (gjson.Result, error) {
	id := s.send(method, params)
	for {
		select {
		case <-ctx.Done():
			return gjson.Result{}, context.Cause(ctx)
		case frame, open := <-s.child.Frames():
			if !open {
				return gjson.Result{}, s.failure()
			}
			if reply := s.receiveIdle(frame); reply.replyTo == id {
				return reply.body, reply.refusal
			}
		}
	}
}

// failure says why Codex has ended.
func (s *appServer) failure() *op.Failure { return cmp.Or(s.lacking, s.child.Failure()) }

// receive must see every frame. It returns an empty event for one that needs nothing more.
func (s *appServer) receive(frame gjson.Result) event {
	id, method := frame.Get("id"), frame.Get("method").Str
	switch {
	case id.Exists() && method != "":
		return event{request: jsontext.Value(id.Raw), method: method, body: frame.Get("params")}
	case id.Type == gjson.Number:
		reply := event{replyTo: id.Int(), body: frame.Get("result")}
		if refusal := frame.Get("error"); refusal.IsObject() {
			reply.refusal = errors.New(refusal.Get("message").Str)
		}
		return reply
	}
	params := frame.Get("params")
	switch method {
	case quotaUpdated:
		s.resetsAt = spentUntil(windowsOf(params))
	case "mcpServer/startupStatus/updated":
		if s.vital != "" && params.Get("name").Str == s.vital && params.Get("status").Str == "failed" {
			s.lacking = agentio.LaunchFailure(title, errors.New(params.Get("error").Str))
			s.child.Kill()
		}
	case "thread/tokenUsage/updated":
		// Codex repeats the last count after a resume, a refusal and a compaction. Only a new total is a new response.
		total := params.Get("tokenUsage.total.totalTokens").Int()
		if total == s.totalTokens {
			return event{}
		}
		s.totalTokens = total
	}
	return event{method: method, body: params}
}

// receiveIdle is receive outside a turn, when there is nobody to ask.
func (s *appServer) receiveIdle(frame gjson.Result) event {
	e := s.receive(frame)
	if e.request != nil {
		s.child.Send(decline(e))
	}
	return e
}
