package model

import (
	"crypto/rand"
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// commandPatience is the longest that Codex lets a model wait for a command, in milliseconds.
const commandPatience = 30000

// responsesExchange speaks OpenAI's Responses API, with Codex's tools.
type responsesExchange struct {
	w    http.ResponseWriter
	body gjson.Result

	// The open message or reasoning summary.
	kind verb
	id   string
	text strings.Builder
}

func newResponsesExchange(w http.ResponseWriter, body gjson.Result) exchange {
	return &responsesExchange{w: w, body: body}
}

func (e *responsesExchange) conversation() conversation {
	heard := conversation{earlier: []string{e.body.Get("instructions").Str}}
	for _, item := range e.body.Get("input").Array() {
		switch {
		case item.Get("role").Str == "user":
			heard.earlier = append(heard.earlier, heard.prompt)
			heard.prompt, heard.results = textOf(item.Get("content")), nil
		case strings.HasSuffix(item.Get("type").Str, "_call_output"):
			result := textOf(item.Get("output"))
			heard.earlier, heard.results = append(heard.earlier, result), append(heard.results, result)
		default:
			heard.earlier = append(heard.earlier, textOf(item.Get("content")))
		}
	}
	return heard
}

// textOf reads content, which is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, text := range content.Get("#.text").Array() {
		parts = append(parts, text.Str)
	}
	return strings.Join(parts, "\n")
}

func (e *responsesExchange) refuse(status int, message string) {
	e.answerError(status, `"type":"scripted_error","message":`+quote(message))
}

func (e *responsesExchange) refuseOverLimit(resetsAt int64) {
	e.tellWindow("Primary", 100, 300, resetsAt)
	e.answerError(http.StatusTooManyRequests, fmt.Sprintf(`"type":"usage_limit_reached","resets_at":%d`, resetsAt))
}

func (e *responsesExchange) tellQuota(percent int) {
	e.tellWindow("Primary", 1, 300, LimitResetsAt-1)
	e.tellWindow("Secondary", percent, 7*24*60, LimitResetsAt)
}

func (e *responsesExchange) tellWindow(name string, percent, minutes int, resetsAt int64) {
	e.w.Header().Set("X-Codex-"+name+"-Used-Percent", strconv.Itoa(percent))
	e.w.Header().Set("X-Codex-"+name+"-Window-Minutes", strconv.Itoa(minutes))
	e.w.Header().Set("X-Codex-"+name+"-Reset-At", strconv.FormatInt(resetsAt, 10))
}

func (e *responsesExchange) overload() {
	e.event("failed", `"response":{"error":{"code":"server_is_overloaded","message":"Overloaded"}}`)
}

func (e *responsesExchange) answerError(status int, fields string) {
	e.w.Header().Set("Content-Type", "application/json")
	e.w.WriteHeader(status)
	fmt.Fprintf(e.w, `{"error":{%s}}`, fields)
}

func (e *responsesExchange) begin(kind verb) {
	e.kind, e.id = kind, newID("msg")
	e.text.Reset()
	item := `{"type":"message","role":"assistant","id":"%s","content":[]}`
	if kind == think {
		e.id, item = newID("rs"), `{"type":"reasoning","id":"%s","summary":[]}`
	}
	e.event("output_item.added", `"item":`+fmt.Sprintf(item, e.id))
}

func (e *responsesExchange) more(text string) {
	e.text.WriteString(text)
	name, index := "output_text.delta", "content_index"
	if e.kind == think {
		name, index = "reasoning_summary_text.delta", "summary_index"
	}
	e.event(name, fmt.Sprintf(`"item_id":"%s","%s":0,"delta":%s`, e.id, index, quote(text)))
}

func (e *responsesExchange) end() {
	text := quote(e.text.String())
	if e.kind == think {
		e.event("reasoning_summary_text.done", fmt.Sprintf(`"item_id":"%s","summary_index":0,"text":%s`, e.id, text))
		e.item(`{"type":"reasoning","id":"%s","summary":[{"type":"summary_text","text":%s}]}`, e.id, text)
		return
	}
	e.item(`{"type":"message","role":"assistant","id":"%s","content":[{"type":"output_text","text":%s}]}`, e.id, text)
}

func (e *responsesExchange) callTool(tool step) {
	name, input := codexTool(tool)
	if namespace := "mcp__" + tool.server; tool.verb == mcp && e.offers(namespace) {
		e.item(`{"type":"function_call","call_id":"%s","namespace":%s,"name":%s,"arguments":%s}`,
			newID("call"), quote(namespace), quote(tool.target), quote(input))
		return
	}
	takesJSON := gjson.Valid(input)
	if e.offers("exec") && !e.offers(name) {
		if !takesJSON {
			input = quote(input)
		}
		input = fmt.Sprintf("// @exec: {\"yield_time_ms\":%d}\nconst r = await tools.%s(%s); text(r?.output ?? r)", 2*commandPatience, name, input)
		name, takesJSON = "exec", false
	}
	kind, field := "custom_tool_call", "input"
	if takesJSON {
		kind, field = "function_call", "arguments"
	}
	e.item(`{"type":"%s","call_id":"%s","name":%s,"%s":%s}`, kind, newID("call"), quote(name), field, quote(input))
}

func codexTool(tool step) (name, input string) {
	switch {
	case tool.verb == run, tool.verb == read, tool.verb == search:
		return "exec_command", fmt.Sprintf(`{"cmd":%s,"yield_time_ms":%d}`, quote(tool.command()), commandPatience)
	case tool.verb == escalate:
		return "exec_command", fmt.Sprintf(`{"cmd":%s,"yield_time_ms":%d,"sandbox_permissions":"require_escalated","justification":%s}`,
			quote(tool.text), commandPatience, quote(Justification))
	case tool.verb == edit:
		return "apply_patch", "*** Begin Patch\n*** Update File: " + tool.target + "\n@@\n-" + tool.replaced + "\n+" + tool.text + "\n*** End Patch\n"
	case tool.verb == ask:
		return "request_user_input", tool.questions(`"id":"answer"`)
	case tool.verb == mcp:
		return tool.mcpName(), tool.text
	case tool.verb == write:
		lines := strings.ReplaceAll(tool.text, "\n", "\n+")
		return "apply_patch", "*** Begin Patch\n*** Add File: " + tool.target + "\n+" + lines + "\n*** End Patch\n"
	case gjson.Valid(tool.text):
		return tool.target, tool.text
	}
	return tool.target, withNewlines(tool.text)
}

// offers looks in both places that Codex lists tools in, and within their namespaces.
func (e *responsesExchange) offers(name string) bool {
	tools := e.body.Get(`[tools,input.#(type=="additional_tools")#.tools].@flatten:{"deep":true}`)
	for _, offered := range tools.Get(`[#.name,#.tools.#.name].@flatten:{"deep":true}`).Array() {
		if offered.Str == name {
			return true
		}
	}
	return false
}

func (e *responsesExchange) garble() { e.send(`{"type": <this is not JSON`) }

func (e *responsesExchange) finish() {
	e.event("completed", fmt.Sprintf(`"response":{"id":"%s","usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d}}`,
		newID("resp"), inputTokens, cachedTokens, outputTokens, reasoningTokens, inputTokens+outputTokens))
}

func (e *responsesExchange) item(format string, fields ...any) {
	e.event("output_item.done", `"item":`+fmt.Sprintf(format, fields...))
}

func (e *responsesExchange) event(name, fields string) {
	e.send(`{"type":"response.` + name + `",` + fields + `}`)
}

func (e *responsesExchange) send(data string) { sendEvent(e.w, "data: "+data) }

// sendEvent ignores a client that has left, which a model would not notice either.
func sendEvent(w http.ResponseWriter, lines string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "%s\n\n", lines)
	_ = http.NewResponseController(w).Flush()
}

func newID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()) }

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // bytes that are not UTF-8 are replaced
	return string(quoted)
}
