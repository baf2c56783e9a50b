package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/op"
)

const paragraphBreak = "\n\n"

// itemOf translates one of Codex's items. It declines the prompt, which the Node has, and kinds that it does not know.
func itemOf(vendor gjson.Result, worktree string) (item op.Item, ok bool) {
	field := func(path string) string { return vendor.Get(path).Str }
	item = op.Item{ID: field("id"), Failed: field("status") == "failed" || field("status") == "declined"}
	switch field("type") {
	case "agentMessage", "plan":
		item.Kind, item.Text = op.MessageItem, field("text")
		// The text lists every question with its options, so it stands for several at once.
		if questions := vendor.Get("questions").Array(); len(questions) == 1 {
			item.Kind, item.Text, item.Options = op.QuestionItem, field("questions.0.title"), texts(questions[0].Get("options"))
		} else if len(questions) > 1 {
			item.Kind = op.QuestionItem
		}
	case "reasoning":
		item.Kind, item.Text = op.ReasoningItem, strings.Join(texts(vendor.Get("summary")), paragraphBreak)
	case "commandExecution":
		item.Kind, item.Command, item.Text = op.CommandItem, withoutShell(field("command")), field("aggregatedOutput")
		if code := vendor.Get("exitCode"); code.Type == gjson.Number {
			item.ExitCode = new(int(code.Int()))
		}
	case "fileChange":
		item.Kind = op.FileChangeItem
		for _, change := range vendor.Get("changes").Array() {
			item.Files = append(item.Files, fileChangeOf(change, worktree))
		}
	case "mcpToolCall":
		item.Kind, item.Tool, item.Arguments = op.ToolCallItem, field("server")+"."+field("tool"), vendor.Get("arguments").Raw
		item.Text = cmp.Or(field("error.message"), strings.Join(texts(vendor.Get("result.content.#.text")), "\n"))
	case "imageView":
		item.Kind, item.Tool, item.Arguments = op.ToolCallItem, "view_image", relative(field("path"), worktree)
	case "webSearch":
		item.Kind, item.Tool, item.Arguments = op.ToolCallItem, "web_search", field("query")
	case "contextCompaction":
		item.Kind, item.Tool = op.ToolCallItem, "compact_context"
	}
	return item, item.Kind != "" && item.ID != ""
}

// fileChangeOf reads a change, whose "diff" is the whole content of an added or deleted file.
func fileChangeOf(vendor gjson.Result, worktree string) op.FileChange {
	change := op.FileChange{Path: relative(vendor.Get("path").Str, worktree), Change: op.Modified}
	kind := vendor.Get("kind.type").Str
	switch moved := vendor.Get("kind.move_path").Str; {
	case kind == "add":
		change.Change = op.Added
	case kind == "delete":
		change.Change = op.Deleted
	case moved != "":
		change.Change, change.From, change.Path = op.Renamed, change.Path, relative(moved, worktree)
	}
	for line := range strings.Lines(vendor.Get("diff").Str) {
		switch {
		case kind == "add", kind == "update" && line[0] == '+':
			change.Additions++
		case kind == "delete", kind == "update" && line[0] == '-':
			change.Deletions++
		}
	}
	return change
}

// patchOf lists every file of a change, and then what is written to each, so that no content can hide a name.
func patchOf(vendor gjson.Result) string {
	var files, diffs strings.Builder
	for _, change := range vendor.Get("changes").Array() {
		fmt.Fprintf(&files, "%s %q", change.Get("kind.type").Str, change.Get("path").Str)
		if moved := change.Get("kind.move_path").Str; moved != "" {
			fmt.Fprintf(&files, ", moved to %q", moved)
		}
		files.WriteString("\n")
		fmt.Fprintf(&diffs, "\n--- %q\n%s", change.Get("path").Str, change.Get("diff").Str)
	}
	return files.String() + diffs.String()
}

func usageOf(vendor gjson.Result) op.Usage {
	return op.Usage{
		InputTokens: vendor.Get("inputTokens").Int(), CachedTokens: vendor.Get("cachedInputTokens").Int(),
		OutputTokens: vendor.Get("outputTokens").Int(), ReasoningTokens: vendor.Get("reasoningOutputTokens").Int(),
		ModelCalls: 1,
	}
}

func relative(path, worktree string) string {
	if inside, err := filepath.Rel(worktree, path); err == nil {
		return inside
	}
	return path
}

func texts(list gjson.Result) (found []string) {
	for _, text := range list.Array() {
		found = append(found, text.Str)
	}
	return found
}
