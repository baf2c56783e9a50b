package pi

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/op"
)

// callOf translates the start of a tool call.
func (t *turn) callOf(frame gjson.Result) op.Item {
	item, arguments := op.Item{ID: frame.Get("toolCallId").Str}, frame.Get("args")
	change := op.FileChange{Path: t.Relative(arguments.Get("path").Str), Change: op.Modified}
	switch name := frame.Get("toolName").Str; name {
	case "bash":
		item.Kind, item.Command = op.CommandItem, arguments.Get("command").Str
	case "write":
		change.Change = op.Added // Pi does not say what a write replaced, and by now it may have happened
		boxed.CountLines(&change, "", arguments.Get("content").Str)
		item.Kind, item.Files = op.FileChangeItem, []op.FileChange{change}
	case "edit":
		for _, edit := range arguments.Get("edits").Array() {
			boxed.CountLines(&change, edit.Get("oldText").Str, edit.Get("newText").Str)
		}
		item.Kind, item.Files = op.FileChangeItem, []op.FileChange{change}
	default:
		item.Kind, item.Tool, item.Arguments = op.ToolCallItem, name, arguments.Raw
	}
	return item
}

func withResult(item op.Item, frame gjson.Result) op.Item {
	item.Text, item.Failed = textOf(frame.Get("result.content")), frame.Get("isError").Bool()
	if code := frame.Get("result.structuredContent.exit_code"); code.Type == gjson.Number && item.Kind == op.CommandItem {
		item.ExitCode = new(int(code.Int()))
	}
	if item.Kind == op.FileChangeItem && !item.Failed {
		item.Text = ""
	}
	return item
}

// textOf reads content, which is a string or a list of blocks.
func textOf(content gjson.Result) string {
	var texts []string
	for _, block := range content.Array() {
		if text := block.Str + block.Get("text").Str; text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func usageOf(vendor gjson.Result) op.Usage {
	cached := vendor.Get("cacheRead").Int()
	return op.Usage{
		InputTokens: vendor.Get("input").Int() + cached + vendor.Get("cacheWrite").Int(), CachedTokens: cached,
		OutputTokens: vendor.Get("output").Int(), ReasoningTokens: vendor.Get("reasoning").Int(), ModelCalls: 1,
		Cost: vendor.Get("cost.total").Float(),
	}
}
