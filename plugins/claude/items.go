package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// itemReporter turns one turn's frames into items.
type itemReporter struct {
	report   executor.Reporter
	worktree string

	// streaming is the message or reasoning that deltas belong to.
	streaming op.Item
	// calls have begun, and have no result yet.
	calls []op.Item
}

// textOf reads a block, or a delta of one. Its kind is empty unless it is a message or reasoning.
func textOf(block gjson.Result) (op.ItemKind, string) {
	switch strings.TrimSuffix(block.Get("type").Str, "_delta") {
	case "text":
		return op.MessageItem, block.Get("text").Str
	case "thinking":
		return op.ReasoningItem, block.Get("thinking").Str
	}
	return "", ""
}

func (r *itemReporter) stream(event gjson.Result) {
	switch event.Get("type").Str {
	case "content_block_start":
		r.streaming = op.Item{}
	case "content_block_delta":
		kind, text := textOf(event.Get("delta"))
		if text == "" {
			return
		}
		if r.streaming.Kind != kind {
			r.streaming = op.Item{ID: newUUID(), Kind: kind}
			r.report.Began(r.streaming)
		}
		r.report.Delta(op.Delta{Item: r.streaming.ID, Kind: kind, Text: text})
	}
}

func (r *itemReporter) assistant(frame gjson.Result) {
	bySubagent := frame.Get("parent_tool_use_id").Str != ""
	for _, block := range frame.Get("message.content").Array() {
		if kind, text := textOf(block); text != "" && !bySubagent {
			r.report.Item(op.Item{ID: cmp.Or(r.streaming.ID, newUUID()), Kind: kind, Text: text})
			r.streaming = op.Item{}
		} else if block.Get("type").Str == "tool_use" {
			call := r.callOf(block.Get("id").Str, block.Get("name").Str, block.Get("input"))
			r.calls = append(r.calls, call)
			r.report.Began(call)
		}
	}
}

func (r *itemReporter) callOf(id, tool string, input gjson.Result) op.Item {
	if tool == bashTool {
		return op.Item{ID: id, Kind: op.CommandItem, Command: input.Get("command").Str}
	}
	if tool == questionTool {
		return op.Item{ID: id, Kind: op.QuestionItem, Text: contentOf(input.Get("questions.#.question"))}
	}
	if need, field := fileAccess(tool); need == writable {
		path := input.Get(field).Str
		if sandbox.Within(path, r.worktree) {
			path, _ = filepath.Rel(r.worktree, path) // Within has checked it
		}
		return op.Item{ID: id, Kind: op.FileChangeItem, Files: []op.FileChange{{Path: filepath.Clean(path), Change: op.Modified}}}
	}
	return op.Item{ID: id, Kind: op.ToolCallItem, Tool: tool, Arguments: input.Raw}
}

func (r *itemReporter) results(frame gjson.Result) {
	for _, result := range frame.Get(`message.content.#(type=="tool_result")#`).Array() {
		at := slices.IndexFunc(r.calls, func(call op.Item) bool { return call.ID == result.Get("tool_use_id").Str })
		if at < 0 {
			continue
		}
		call := r.calls[at]
		r.calls = slices.Delete(r.calls, at, at+1)
		if call.Failed = result.Get("is_error").Bool(); call.Kind != op.QuestionItem {
			call.Text = contentOf(result.Get("content"))
		}
		switch details := frame.Get("tool_use_result"); {
		case call.Kind == op.CommandItem:
			finishCommand(&call, details)
		case call.Kind == op.FileChangeItem && !call.Failed:
			call.Text, call.Files = "", []op.FileChange{changeOf(call.Files[0].Path, details)}
		case call.Tool == "Read" && !call.Failed: // the file is in the worktree, and would only fill the store
			call.Text = ""
		}
		r.report.Item(call)
	}
}

// contentOf reads a string, or the text in a list of blocks.
func contentOf(content gjson.Result) string {
	var parts []string
	for _, part := range content.Array() {
		parts = append(parts, part.Str+part.Get("text").Str)
	}
	return strings.Join(parts, "\n")
}

// finishCommand leaves the exit code out where Claude Code does: for a command that was refused or stopped, and for
// one such as grep whose status it does not count as a failure.
func finishCommand(call *op.Item, details gjson.Result) {
	if !call.Failed {
		if details.IsObject() {
			call.Text = details.Get("stdout").Str + details.Get("stderr").Str
		}
		if !details.Get("returnCodeInterpretation").Exists() {
			call.ExitCode = new(0)
		}
		return
	}
	first, output, _ := strings.Cut(call.Text, "\n")
	if code, err := strconv.Atoi(strings.TrimPrefix(first, "Exit code ")); err == nil {
		call.ExitCode, call.Text = &code, output
	}
}

func changeOf(path string, details gjson.Result) op.FileChange {
	change := op.FileChange{Path: path, Change: op.Modified}
	if details.Get("type").Str == "create" {
		change.Change = op.Added
		for range strings.Lines(details.Get("content").Str) {
			change.Additions++
		}
	}
	for _, line := range details.Get("structuredPatch.#.lines|@flatten").Array() {
		if strings.HasPrefix(line.Str, "+") {
			change.Additions++
		} else if strings.HasPrefix(line.Str, "-") {
			change.Deletions++
		}
	}
	return change
}

// flush records the calls that the end of the turn cut short.
func (r *itemReporter) flush() {
	for _, call := range r.calls {
		call.Failed = true
		r.report.Item(call)
	}
}
