package acp

import (
	"context"
	"maps"
	"slices"
	"strconv"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

type turn struct {
	*conversation
	ctx     context.Context
	report  executor.Reporter
	prose   boxed.Prose
	message string // the agent's ID for the open one
	calls   map[string]*toolCall
	// progressed is set once the agent has said or done anything.
	progressed bool
}

func (c *conversation) Run(ctx context.Context, next executor.Turn, report executor.Reporter) error {
	prompt, err := c.promptOf(next)
	if err != nil {
		return err
	}
	session := protocol.SessionId(c.session)
	// Also for an agent that cannot resume: its next activation is then refused, and does not silently forget.
	if c.Launch.Thread == "" && !c.instructed {
		report.Thread(c.session)
	}
	c.instructed = true
	running, end := context.WithCancel(ctx)
	defer end()
	t := &turn{conversation: c, ctx: running, report: report, prose: boxed.Prose{Report: report, Turn: next.ID}, calls: map[string]*toolCall{}}
	isReply, sent := c.request(protocol.AgentMethodSessionPrompt, protocol.PromptRequest{SessionId: session, Prompt: prompt})
	var reply gjson.Result
	err = c.Follow(ctx, func(frame gjson.Result) bool {
		reply = frame
		t.read(frame)
		return isReply(frame)
	}, func() {
		<-sent
		c.send(envelope[protocol.CancelNotification]{Method: protocol.AgentMethodSessionCancel, Params: &protocol.CancelNotification{SessionId: session}})
	})
	t.windUp(reply.Get("result.usage"))
	if ctx.Err() != nil && c.canResume {
		c.Child.Close() // only the sandbox's end is sure to end every command
	}
	if err != nil {
		return err
	}
	return t.outcome(reply)
}

func (c *conversation) promptOf(next executor.Turn) (blocks []protocol.ContentBlock, err error) {
	if len(next.Images) > 0 && !c.seesImages {
		return nil, c.lacks(op.CanSeeImages, "send the prompt without --attach")
	}
	if !c.instructed { // stable ACP has no other place for them
		blocks = append(blocks, protocol.TextBlock(c.Instructions()+"\n\nThe user's request follows.\n\n"))
	}
	blocks = append(blocks, protocol.TextBlock(next.Prompt))
	for _, image := range next.Images {
		data, err := agentio.EncodeImage(image)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, protocol.ImageBlock(data, image.MediaType))
	}
	return blocks, nil
}

func (t *turn) read(frame gjson.Result) {
	switch params := frame.Get("params"); frame.Get("method").Str {
	case protocol.ClientMethodSessionUpdate:
		if params.Get("sessionId").Str == t.session {
			t.update(params.Get("update"))
		}
	case protocol.ClientMethodSessionRequestPermission:
		t.permit(frame.Get("id"), params)
	default:
		t.decline(frame)
	}
}

func (t *turn) update(update gjson.Result) {
	switch update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		t.say(op.MessageItem, update)
	case "agent_thought_chunk":
		t.say(op.ReasoningItem, update)
	case "tool_call", "tool_call_update":
		t.progressed = true
		t.track(update)
	default:
		t.bill.note(update)
	}
}

func (t *turn) say(kind op.ItemKind, chunk gjson.Result) {
	if id := chunk.Get("messageId").Str; id != t.message {
		t.message = id
		t.prose.End()
	}
	t.progressed = true
	t.prose.Add(kind, chunk.Get("content.text").Str)
}

// windUp records what the agent left open, and the usage.
func (t *turn) windUp(usage gjson.Result) {
	t.prose.End()
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		if call := t.calls[id]; !call.recorded {
			item := call.item(t.Box)
			item.Failed = true
			t.report.Item(item)
		}
	}
	used := usageOf(usage)
	if used.Tokens() == 0 {
		used = op.Usage{}
	}
	// The cost waits for the tokens, since it covers only those that are reported by then.
	used.Cost = t.bill.settle()
	(&agentio.Meter{Report: t.report}).Add(used)
}

func (t *turn) outcome(reply gjson.Result) error {
	refusal, trouble := reply.Get("error"), t.Gateway.Trouble()
	switch reason := protocol.StopReason(reply.Get("result.stopReason").Str); {
	case trouble != nil && (refusal.IsObject() || !t.progressed): // some agents end such a turn as if all were well
		return trouble
	case refusal.IsObject():
		return t.failureOf(refusal, agentio.ReasonIn(refusal.Get("message").Str), agentio.RetryHint)
	case reason != protocol.StopReasonEndTurn:
		return &op.Failure{Reason: op.ModelError, Message: t.title + " stopped early, with the reason " + strconv.Quote(string(reason)), Hint: agentio.RetryHint}
	}
	return nil
}

// usageOf goes by the total, since agents differ on whether cached and reasoning tokens are counted apart.
func usageOf(vendor gjson.Result) op.Usage {
	count := func(name string) int64 { return vendor.Get(name + "Tokens").Int() }
	usage := op.Usage{
		InputTokens: count("input"), CachedTokens: count("cachedRead"),
		OutputTokens: count("output"), ReasoningTokens: count("thought"), ModelCalls: 1,
	}
	if cached := count("cachedRead") + count("cachedWrite"); usage.Tokens()+cached <= count("total") {
		usage.InputTokens += cached
	}
	if usage.Tokens()+usage.ReasoningTokens <= count("total") {
		usage.OutputTokens += usage.ReasoningTokens
	}
	return usage
}
