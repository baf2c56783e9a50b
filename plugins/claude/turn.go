package claude

import (
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// patience is how long a turn bears with an endpoint that fails or says nothing. Claude Code's own is three minutes.
const patience = 15 * time.Second

// turn follows one prompt and its steers to their end.
type turn struct {
	*conversation
	ctx      context.Context
	report   executor.Reporter
	prompt   []block
	steering <-chan executor.Steer
	outcome  chan error
	items    itemReporter
	usage    usageReporter

	// open are the messages that no result has covered yet. A late steer gets a result of its own.
	open   map[string]*message
	asking map[string]context.CancelFunc // by the ID of the control request
	// trouble is what is known of the endpoint's errors since the model last answered.
	trouble trouble

	// result is what Run returns. Setting it by stop ends the turn early.
	result  error
	overdue <-chan time.Time
}

type message struct {
	steer   string
	started bool
}

func (t *turn) run() error {
	defer t.usage.flush()
	defer t.items.flush()
	defer t.recordThread()
	quiet := time.NewTimer(patience)
	defer quiet.Stop()
	var probed <-chan *op.Failure
	cancelled := t.ctx.Done()

	for t.send("", t.prompt...); len(t.open) > 0; {
		select {
		case frame, open := <-t.child.Frames():
			if !open {
				return t.lost()
			}
			t.receive(frame)
			quiet.Reset(patience)
			probed = nil
		case steer := <-t.steering:
			t.send(steer.ID, block{Type: "text", Text: steer.Text})
		case <-quiet.C:
			if t.launch.Gateway != nil && len(t.items.calls) == 0 {
				probed = agentio.ProbeGateway(t.ctx, t.launch, false)
			}
		case failure := <-probed:
			probed = nil // it is closed now, and would be ready for ever
			quiet.Reset(patience)
			if failure != nil {
				t.stop(failure)
			}
		case <-cancelled:
			cancelled = nil
			t.stop(t.ctx.Err())
		case <-t.overdue:
			t.child.Kill()
			return t.result
		}
	}
	return t.result
}

func (t *turn) lost() error {
	if t.result != nil {
		return t.result
	}
	return t.child.Failure()
}

func (t *turn) send(steer string, content ...block) {
	id := newUUID()
	t.open[id] = &message{steer: steer}
	t.child.Send(userFrame{Type: "user", UUID: id, ClientComposed: true, Message: userMessage{Role: "user", Content: content}})
}

func (t *turn) stop(result error) {
	if t.result == nil {
		t.result, t.steering, t.overdue = result, nil, time.After(agentio.StopLimit)
		t.request(controlBody{Subtype: "interrupt", CancelQueued: true})
	}
}

func (t *turn) receive(frame gjson.Result) {
	switch frame.Get("type").Str {
	case "control_request":
		if !t.relayed(frame) {
			t.answer(frame.Get("request_id").Str, frame.Get("request"))
		}
	case "control_cancel_request":
		if withdraw := t.asking[frame.Get("request_id").Str]; withdraw != nil {
			withdraw()
		}
	case "command_lifecycle":
		t.follow(frame.Get("command_uuid").Str, frame.Get("state").Str)
	case "stream_event":
		if frame.Get("event.type").Str == "message_stop" {
			t.trouble = trouble{}
		}
		t.items.stream(frame.Get("event"))
		if frame.Get("parent_tool_use_id").Str == "" { // sub-agents' streams would interleave
			t.usage.stream(frame.Get("event"))
		}
	case "assistant":
		t.recordThread()
		if code := frame.Get("error"); code.Exists() { // Claude Code's words, which the result repeats
			t.trouble.code = code.Str
		} else {
			t.items.assistant(frame)
		}
	case "user":
		t.items.results(frame)
	case "rate_limit_event":
		t.trouble.noteLimit(frame.Get("rate_limit_info"))
		t.usage.Note(windowsOf(frame.Get("rate_limit_info")))
	case "system":
		if frame.Get("subtype").Str == "api_retry" {
			t.retry(frame)
		}
	case "result":
		t.conclude(frame)
	}
}

func (t *turn) follow(id, state string) {
	switch sent := t.open[id]; {
	case sent == nil || sent.started:
	case state == "started":
		if sent.started = true; sent.steer != "" {
			t.report.Steered(sent.steer)
		}
	case state == "cancelled": // before it started, so no result will name it
		delete(t.open, id)
	}
}

func (t *turn) conclude(result gjson.Result) {
	t.usage.conclude(result)
	for _, id := range result.Get("user_message_uuids").Array() {
		t.follow(id.Str, "started")
		delete(t.open, id.Str)
	}
	if result.Get("is_error").Bool() {
		t.stop(t.failure(result.Get("api_error_status").Int(), detailOf(result)))
	}
}

func (t *turn) recordThread() {
	if !t.resumable && hasTranscript(t.launch, t.process.thread) {
		t.resumable = true
		t.report.Thread(t.process.thread)
	}
}
