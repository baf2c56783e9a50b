package pi

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

type turn struct {
	*conversation
	report executor.Reporter
	prose  boxed.Prose
	calls  map[string]op.Item // the running tools
	// complaint is why the prompt was refused, or why the latest model call failed.
	complaint string
	prompted  bool
	notes     int

	mu     sync.Mutex
	queued []executor.Steer
}

func (c *conversation) Run(ctx context.Context, next executor.Turn, report executor.Reporter) error {
	prompt := request{Type: "prompt", Message: &next.Prompt}
	for _, attached := range next.Images {
		data, err := agentio.EncodeImage(attached)
		if err != nil {
			return err
		}
		prompt.Images = append(prompt.Images, image{"image", data, attached.MediaType})
	}
	t := &turn{conversation: c, report: report, prose: boxed.Prose{Report: report, Turn: next.ID}, calls: map[string]op.Item{}}
	defer t.prose.End()

	running, end := context.WithCancel(ctx)
	var sender sync.WaitGroup
	sender.Go(func() { t.send(running, prompt, next.Steering) })
	err := c.Follow(ctx, t.read, func() { c.Child.Send(request{Type: "abort"}) })
	end()
	if ctx.Err() != nil {
		c.Child.Close() // an abort leaves background commands running, and the sandbox's end does not
	}
	sender.Wait()
	if err == nil && t.complaint != "" {
		return t.failure()
	}
	return err
}

func (t *turn) send(ctx context.Context, prompt request, steering <-chan executor.Steer) {
	// A steer that came too late for the last turn is still queued, and the Node has made a turn of it.
	t.Child.Send(request{Type: "clear_queue"})
	t.Child.Send(prompt)
	for {
		select {
		case steer := <-steering:
			t.mu.Lock()
			t.queued = append(t.queued, steer)
			t.mu.Unlock()
			t.Child.Send(request{Type: "steer", Message: &steer.Text})
		case <-ctx.Done():
			return
		}
	}
}

// read reports whether the turn is over. That is at agent_settled, since each retry has an agent_end.
func (t *turn) read(frame gjson.Result) (over bool) {
	switch frame.Get("type").Str {
	case "response":
		if answers(frame, "prompt") && !frame.Get("success").Bool() {
			t.complaint = cmp.Or(frame.Get("error").Str, "Pi refused the prompt")
			return true
		}
		return answers(frame, "prompt") && frame.Get("data.disposition").Str == "handled" // one of Pi's own /commands
	case "message_update":
		t.stream(frame.Get("assistantMessageEvent"))
	case "message_end":
		t.finish(frame.Get("message"))
	case "tool_execution_start":
		item := t.callOf(frame)
		t.calls[item.ID] = item
		t.report.Began(item)
	case "tool_execution_update":
		if item, ok := t.calls[frame.Get("toolCallId").Str]; ok {
			shown := item.Text
			item.Text = textOf(frame.Get("partialResult.content"))
			t.calls[item.ID] = item
			boxed.Progress(t.report, item, shown)
		}
	case "tool_execution_end":
		if item, ok := t.calls[frame.Get("toolCallId").Str]; ok {
			delete(t.calls, item.ID)
			t.report.Item(withResult(item, frame))
		}
	case "auto_retry_start":
		t.note("retry", op.Item{Kind: op.ErrorItem, Text: "Pi is retrying: " + frame.Get("errorMessage").Str})
	case "agent_settled":
		return true
	}
	return false
}

func (t *turn) note(what string, item op.Item) {
	t.notes++
	item.ID = t.prose.Turn + "_" + what + strconv.Itoa(t.notes)
	t.report.Item(item)
}

func (t *turn) stream(event gjson.Result) {
	switch event.Get("type").Str {
	case "text_delta":
		t.prose.Add(op.MessageItem, event.Get("delta").Str)
	case "thinking_delta":
		t.prose.Add(op.ReasoningItem, event.Get("delta").Str)
	case "text_end", "thinking_end":
		t.prose.End()
	}
}

func (t *turn) finish(message gjson.Result) {
	switch message.Get("role").Str {
	case "user":
		if t.prompted {
			t.confirmSteer(textOf(message.Get("content")))
		}
		t.prompted = true
	case "assistant":
		t.prose.End()
		if !t.resumable {
			t.resumable = true
			t.report.Thread(t.Launch.Session)
		}
		if t.complaint = ""; message.Get("stopReason").Str == "error" {
			t.complaint = cmp.Or(message.Get("errorMessage").Str, "Pi gave no reason")
		}
		if usage := usageOf(message.Get("usage")); usage.Tokens() > 0 {
			if t.guessesPrice {
				usage.Cost = 0
			}
			t.note("usage", op.Item{Kind: op.UsageItem, Usage: &usage})
		}
	}
}

func (t *turn) confirmSteer(heard string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.IndexFunc(t.queued, func(steer executor.Steer) bool { return steer.Text == heard }); at >= 0 {
		t.report.Steered(t.queued[at].ID)
		t.queued = slices.Delete(t.queued, at, at+1)
	}
}

// failure falls back on Pi's words, which start with the HTTP status when there was one.
func (t *turn) failure() *op.Failure {
	if trouble := t.Gateway.Trouble(); trouble != nil {
		return trouble
	}
	first, _, _ := strings.Cut(t.complaint, " ")
	status, err := strconv.Atoi(strings.TrimSuffix(first, ":"))
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(t.complaint, word) })
	}
	reason := agentio.ReasonIn(t.complaint)
	if err == nil {
		reason = agentio.ReasonOf(status)
	} else if mentions("No API key", "OAuth", "/login") {
		reason = op.AuthRefused
	}
	if reason == op.RateLimited && mentions("usage limit", "usage_limit_reached", "insufficient_quota") {
		reason = op.UsageLimit
	}
	failure := agentio.EndpointFailure(t.Launch, reason, t.complaint, "")
	if t.Launch.Gateway == nil && failure.Reason == op.AuthRefused {
		failure.Hint = "use `pi` once yourself, which renews its login, or sign in there with /login"
	} else if t.Launch.Gateway == nil && failure.Reason == op.Unreachable {
		failure.Hint = "check the network, and that the provider's host is among the Project's allowed hosts"
	}
	return failure
}
