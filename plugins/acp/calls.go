package acp

import (
	"cmp"
	"slices"
	"strings"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/op"
)

// toolCall is the latest value of each field, since an update names only what has changed.
type toolCall struct {
	id string
	// name is the first title, which agents often replace with a description of the result.
	name            string
	fields          map[string]gjson.Result
	shown           string
	began, recorded bool
}

func (c *toolCall) merge(update gjson.Result) {
	for name, value := range update.Map() {
		if value.Type != gjson.Null {
			c.fields[name] = value
		}
	}
	c.name = cmp.Or(c.fields["name"].Str, c.name, c.fields["title"].Str)
}

func (c *toolCall) kind() protocol.ToolKind { return protocol.ToolKind(c.fields["kind"].Str) }

func (c *toolCall) changesFiles() bool {
	return slices.Contains([]protocol.ToolKind{protocol.ToolKindEdit, protocol.ToolKindDelete, protocol.ToolKindMove}, c.kind())
}

// paths are all that the call says that it touches.
func (c *toolCall) paths() (paths []string) {
	for _, path := range slices.Concat(c.fields["locations"].Get("#.path").Array(), c.fields["content"].Get("#.path").Array()) {
		if !slices.Contains(paths, path.Str) {
			paths = append(paths, path.Str)
		}
	}
	return paths
}

func (t *turn) track(update gjson.Result) {
	id := update.Get("toolCallId").Str
	if t.calls[id] == nil {
		t.prose.End()
		t.calls[id] = &toolCall{id: id, fields: map[string]gjson.Result{}}
	}
	call := t.calls[id]
	call.merge(update)
	item := call.item(t.Box)
	switch status := protocol.ToolCallStatus(call.fields["status"].Str); {
	case call.recorded:
	case status == protocol.ToolCallStatusCompleted, status == protocol.ToolCallStatusFailed:
		item.Failed = item.Failed || status == protocol.ToolCallStatusFailed
		t.report.Item(item)
		call.recorded, call.fields = true, map[string]gjson.Result{}
	case call.began:
		boxed.Progress(t.report, item, call.shown)
		call.shown = item.Text
	case status == protocol.ToolCallStatusInProgress: // until then its input may be incomplete
		call.began, item.Text = true, ""
		t.report.Began(item)
	}
}

func (c *toolCall) item(box *boxed.Box) op.Item {
	item, input := op.Item{ID: c.id, Text: join(c.fields["content"].Get("#.content.text"), "\n")}, c.fields["rawInput"]
	switch {
	case c.kind() == protocol.ToolKindExecute:
		item.Kind, item.Command = op.CommandItem, cmp.Or(join(input.Get("command"), " "), c.fields["title"].Str)
		// ACP has no field for it.
		if code := c.fields["rawOutput"].Get("[exit_code,exitCode,metadata.exit].0"); code.Type == gjson.Number {
			item.ExitCode, item.Failed = new(int(code.Int())), code.Int() != 0
		}
	case c.changesFiles() && len(c.paths()) > 0:
		item.Kind, item.Files = op.FileChangeItem, c.changes(box)
	default:
		item.Kind, item.Tool, item.Arguments = op.ToolCallItem, c.name, input.Raw
	}
	return item
}

func (c *toolCall) changes(box *boxed.Box) (changes []op.FileChange) {
	for _, path := range c.paths() {
		change := op.FileChange{Path: box.Relative(path), Change: op.Modified}
		for _, diff := range c.fields["content"].Array() {
			if diff.Get("path").Str != path {
				continue
			}
			boxed.CountLines(&change, diff.Get("oldText").Str, diff.Get("newText").Str)
			if diff.Get("oldText").Type == gjson.Null {
				change.Change = op.Added
			}
		}
		if c.kind() == protocol.ToolKindDelete {
			change.Change = op.Deleted
		}
		// A location and a diff may name one file in two ways.
		changes = append(slices.DeleteFunc(changes, func(earlier op.FileChange) bool { return earlier.Path == change.Path }), change)
	}
	return changes
}

func join(texts gjson.Result, separator string) string {
	var all []string
	for _, text := range texts.Array() {
		all = append(all, text.Str)
	}
	return strings.Join(all, separator)
}
