package codex

import (
	"crypto/rand"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// itemReporter passes one turn's items on, and knows which are unfinished.
type itemReporter struct {
	report   executor.Reporter
	meter    agentio.Meter
	worktree string
	open     []*openItem
	// questions are those that Codex does not wait for. It expects their answers as the next prompt.
	questions []op.Request
}

type openItem struct {
	op.Item
	// output is a command's so far, in case it never reports its end.
	output []byte
	// patch is a file change in full, in case it needs an approval.
	patch string
}

// notice reports whether the notification was about an item.
func (r *itemReporter) notice(method string, params gjson.Result) bool {
	switch method {
	case "item/started":
		if item, ok := itemOf(params.Get("item"), r.worktree); ok {
			r.open = append(r.open, &openItem{Item: item, patch: patchOf(params.Get("item"))})
			r.report.Began(item)
		}
	case "item/completed":
		r.complete(params.Get("item"))
	case "item/agentMessage/delta":
		r.delta(params, op.MessageItem, params.Get("delta").Str)
	case "item/commandExecution/outputDelta":
		r.delta(params, op.CommandItem, params.Get("delta").Str)
	case "item/reasoning/summaryTextDelta":
		r.delta(params, op.ReasoningItem, params.Get("delta").Str)
	case "item/reasoning/summaryPartAdded":
		if params.Get("summaryIndex").Int() > 0 {
			r.delta(params, op.ReasoningItem, paragraphBreak)
		}
	case "thread/tokenUsage/updated":
		// A full context window moves the total with no response behind it.
		if usage := usageOf(params.Get("tokenUsage.last")); usage.Tokens() > 0 {
			r.meter.Add(usage)
		}
	default:
		return false
	}
	return true
}

func (r *itemReporter) complete(vendor gjson.Result) {
	if steer := vendor.Get("clientId").Str; steer != "" {
		r.open = slices.DeleteFunc(r.open, (*openItem).streamed) // a steer cuts the stream
		r.report.Steered(steer)
	}
	for _, question := range vendor.Get("questions").Array() {
		r.questions = append(r.questions, op.Request{Question: true, Text: question.Get("title").Str, Options: texts(question.Get("options"))})
	}
	item, ok := itemOf(vendor, r.worktree)
	r.open = slices.DeleteFunc(r.open, func(open *openItem) bool { return open.ID == item.ID })
	if ok && (item.Kind != op.ReasoningItem || item.Text != "") {
		r.report.Item(item)
	}
}

func (r *itemReporter) delta(params gjson.Result, kind op.ItemKind, text string) {
	id := params.Get("itemId").Str
	for _, open := range r.open {
		if open.ID == id && kind == op.CommandItem && len(open.output) < op.MaxItemBytes {
			open.output = append(open.output, text...)
		}
	}
	r.report.Delta(op.Delta{Item: id, Kind: kind, Text: text})
}

// retrying records the error, and forgets the text that was being streamed, which Codex drops.
func (r *itemReporter) retrying(failure *op.Failure) {
	r.open = slices.DeleteFunc(r.open, (*openItem).streamed)
	r.report.Item(op.Item{ID: "error_" + rand.Text(), Kind: op.ErrorItem, Text: "Retrying: " + failure.Message})
}

func (o *openItem) streamed() bool { return o.Kind == op.MessageItem || o.Kind == op.ReasoningItem }

// patch is empty unless that file change is under way.
func (r *itemReporter) patch(id string) string {
	for _, open := range r.open {
		if open.ID == id {
			return open.patch
		}
	}
	return ""
}

func (r *itemReporter) idle() bool { return len(r.open) == 0 }

func (r *itemReporter) commandsRunning() bool {
	return slices.ContainsFunc(r.open, func(open *openItem) bool { return open.Kind == op.CommandItem })
}

// flush records the commands that outlast the turn, with no exit code, and the last quota.
func (r *itemReporter) flush() {
	r.meter.Flush()
	for _, open := range r.open {
		if open.Kind == op.CommandItem {
			open.Text = string(open.output)
			r.report.Item(open.Item)
		}
	}
}
