package claude

import (
	"math"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/op"
)

// usageReporter counts each model call from its stream, since a result comes only at the turn's end.
type usageReporter struct {
	agentio.Meter
	// call is the model call under way, and counted is what has been reported since the last result.
	call, counted op.Usage
}

func (r *usageReporter) stream(event gjson.Result) {
	switch event.Get("type").Str {
	case "message_start":
		r.endCall() // one that was cut short
		r.call = tokensOf(event.Get("message.usage"))
		r.call.ModelCalls = 1
	case "message_delta": // its counts are running totals, and it may leave any out
		r.call = r.call.Plus(beyond(tokensOf(event.Get("usage")), r.call))
	case "message_stop":
		r.endCall()
	}
}

func (r *usageReporter) endCall() {
	if r.call != (op.Usage{}) {
		r.Add(r.call)
		r.counted, r.call = r.counted.Plus(r.call), op.Usage{}
	}
}

// conclude reports the cost, and the tokens of calls that were not streamed, such as a compaction's.
// It leaves total_cost_usd alone: that runs on across turns and resumes, but starts again after a kill.
func (r *usageReporter) conclude(result gjson.Result) {
	r.endCall()
	var all op.Usage
	priced := true
	for _, model := range result.Get("model_usage_since_last_result").Map() {
		cached := model.Get("cacheReadInputTokens").Int()
		all = all.Plus(op.Usage{
			InputTokens: model.Get("inputTokens").Int() + model.Get("cacheCreationInputTokens").Int() + cached, CachedTokens: cached,
			OutputTokens: model.Get("outputTokens").Int(), ReasoningTokens: model.Get("thinkingTokens").Int(), Cost: model.Get("costUSD").Float(),
		})
		// Claude Code gives a model that it does not know the price of another.
		priced = priced && model.Get("costBasis").Str != "unknown"
	}
	if all == (op.Usage{}) { // an older Claude Code
		all = tokensOf(result.Get("usage"))
	}
	rest := beyond(all, r.counted)
	if r.counted = (op.Usage{}); priced {
		rest.Cost = all.Cost
	}
	r.Add(rest)
}

func (r *usageReporter) flush() {
	r.endCall()
	r.Flush()
}

func tokensOf(usage gjson.Result) op.Usage {
	cached := usage.Get("cache_read_input_tokens").Int()
	return op.Usage{
		InputTokens: usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int() + cached, CachedTokens: cached,
		OutputTokens: usage.Get("output_tokens").Int(), ReasoningTokens: usage.Get("output_tokens_details.thinking_tokens").Int(),
	}
}

// beyond is the tokens of a total that a part of it lacks.
func beyond(total, part op.Usage) op.Usage {
	return op.Usage{
		InputTokens: max(total.InputTokens-part.InputTokens, 0), CachedTokens: max(total.CachedTokens-part.CachedTokens, 0),
		OutputTokens: max(total.OutputTokens-part.OutputTokens, 0), ReasoningTokens: max(total.ReasoningTokens-part.ReasoningTokens, 0),
	}
}

// windowsOf reads a rate_limit_event, whose own figure comes only with a warning.
func windowsOf(info gjson.Result) (windows []op.Quota) {
	add := func(window gjson.Result) {
		if share := window.Get("utilization"); share.Type == gjson.Number {
			windows = append(windows, agentio.Window(math.Round(share.Num*1e4)/100, window.Get("resetsAt").Int()))
		}
	}
	add(info)
	for _, window := range info.Get("unifiedWindows").Map() {
		add(window)
	}
	if info.Get("status").Str == "rejected" {
		windows = append(windows, agentio.Window(100, info.Get("resetsAt").Int()))
	}
	return windows
}
