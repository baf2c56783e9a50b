package model

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// warningPercent is how full a window is when the endpoint starts to warn of it.
const warningPercent = 75

// messagesExchange speaks Anthropic's Messages API.
type messagesExchange struct {
	w    http.ResponseWriter
	body gjson.Result

	started    bool
	calledTool bool
	// The open content block.
	index int
	kind  verb
}

func newMessagesExchange(w http.ResponseWriter, body gjson.Result) exchange {
	return &messagesExchange{w: w, body: body}
}

func (e *messagesExchange) conversation() conversation {
	system := textOf(e.body.Get("system"))
	heard := conversation{
		earlier:    []string{system},
		wantsTitle: e.body.Get("tools.#").Int() == 0 && strings.Contains(strings.ToLower(system), "title"),
	}
	for _, message := range e.body.Get("messages").Array() {
		// Array makes one block of content that is a plain string.
		for _, block := range message.Get("content").Array() {
			text := block.Str + block.Get("text").Str
			switch {
			case block.Get("type").Str == "tool_result":
				result := textOf(block.Get("content"))
				heard.earlier, heard.results = append(heard.earlier, result), append(heard.results, result)
			case message.Get("role").Str == "user" && isPrompt(text):
				heard.earlier = append(heard.earlier, heard.prompt)
				heard.prompt, heard.results = text, nil
			default:
				heard.earlier = append(heard.earlier, text)
			}
		}
	}
	return heard
}

// isPrompt tells a person's words from the notes that agents add to them.
func isPrompt(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && !strings.HasPrefix(text, "<system-reminder>") && !strings.HasPrefix(text, "[Image")
}

func (e *messagesExchange) refuse(status int, message string) {
	kind := "api_error"
	switch status {
	case http.StatusBadRequest:
		kind = "invalid_request_error"
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	}
	e.w.Header().Set("Content-Type", "application/json")
	e.w.WriteHeader(status)
	fmt.Fprintf(e.w, `{"type":"error","error":{"type":"%s","message":%s}}`, kind, quote(message))
}

func (e *messagesExchange) refuseOverLimit(resetsAt int64) {
	e.w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
	e.w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	e.w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(resetsAt, 10))
	e.w.Header().Set("X-Should-Retry", "false")
	e.refuse(http.StatusTooManyRequests, "The usage limit has been reached.")
}

func (e *messagesExchange) tellQuota(percent int) {
	set := func(name, value string) { e.w.Header().Set("Anthropic-Ratelimit-Unified-"+name, value) }
	set("Status", "allowed")
	set("Representative-Claim", "five_hour")
	set("Reset", strconv.Itoa(LimitResetsAt-1))
	set("5h-Utilization", "0.01")
	set("5h-Reset", strconv.Itoa(LimitResetsAt-1))
	set("7d-Utilization", fmt.Sprint(float64(percent)/100))
	set("7d-Reset", strconv.Itoa(LimitResetsAt))
	if percent >= warningPercent {
		set("7d-Surpassed-Threshold", fmt.Sprint(warningPercent/100.0))
	}
}

func (e *messagesExchange) overload() {
	if !e.started && !e.body.Get("stream").Bool() { // how Claude Code asks again after a stream has failed
		e.refuse(529, "Overloaded")
		return
	}
	e.event("error", `,"error":{"type":"overloaded_error","message":"Overloaded"}`)
}

func (e *messagesExchange) begin(kind verb) {
	e.kind = kind
	if kind == think {
		e.open(`{"type":"thinking","thinking":"","signature":""}`)
		return
	}
	e.open(`{"type":"text","text":""}`)
}

func (e *messagesExchange) more(text string) {
	if e.kind == think {
		e.delta("thinking_delta", "thinking", text)
		return
	}
	e.delta("text_delta", "text", text)
}

func (e *messagesExchange) end() {
	if e.kind == think {
		e.delta("signature_delta", "signature", "scripted")
	}
	e.event("content_block_stop", fmt.Sprintf(`,"index":%d`, e.index))
	e.index++
}

func (e *messagesExchange) callTool(tool step) {
	name, input := offered(e.body.Get("tools").Array()).toolFor(tool)
	e.kind, e.calledTool = call, true
	e.open(fmt.Sprintf(`{"type":"tool_use","id":"%s","name":%s,"input":{}}`, newID("toolu"), quote(name)))
	e.delta("input_json_delta", "partial_json", input)
	e.end()
}

func (e *messagesExchange) garble() { e.event("message_start", `, <this is not JSON`) }

func (e *messagesExchange) finish() {
	reason := "end_turn"
	if e.calledTool {
		reason = "tool_use"
	}
	e.start()
	e.event("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":"%s","stop_sequence":null},"usage":{"output_tokens":%d}`, reason, outputTokens))
	e.event("message_stop", "")
}

func (e *messagesExchange) start() {
	if e.started {
		return
	}
	e.started = true
	e.event("message_start", fmt.Sprintf(`,"message":{"id":"%s","type":"message","role":"assistant","model":%s,"content":[],`+
		`"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":0,"output_tokens":1}}`,
		newID("msg"), quote(e.body.Get("model").Str), inputTokens-cachedTokens, cachedTokens))
}

func (e *messagesExchange) open(block string) {
	e.start()
	e.event("content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, e.index, block))
}

func (e *messagesExchange) delta(kind, field, text string) {
	e.event("content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{"type":"%s","%s":%s}`, e.index, kind, field, quote(text)))
}

func (e *messagesExchange) event(name, fields string) {
	sendEvent(e.w, fmt.Sprintf("event: %s\ndata: {\"type\":\"%[1]s\"%s}", name, fields))
}
