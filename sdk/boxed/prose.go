package boxed

import (
	"fmt"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Prose gathers streamed text into items, for agents that do not send a message again once it is whole.
type Prose struct {
	Report executor.Reporter
	// Turn keeps the items' IDs apart from those of other turns.
	Turn string

	count int
	open  op.Item
	text  strings.Builder
}

// Add shows more of a message or of reasoning. A change of kind starts a new item, and so does an item that is full.
func (p *Prose) Add(kind op.ItemKind, text string) {
	if text == "" {
		return
	}
	if kind != p.open.Kind || p.text.Len()+len(text) > op.MaxItemBytes {
		p.End()
		p.count++
		p.open = op.Item{ID: fmt.Sprintf("%s_%d", p.Turn, p.count), Kind: kind}
		p.Report.Began(p.open)
	}
	p.text.WriteString(text)
	p.Report.Delta(op.Delta{Item: p.open.ID, Kind: kind, Text: text})
}

// End records the open item, if there is one.
func (p *Prose) End() {
	if p.open.Text = strings.TrimRight(p.text.String(), "\n"); p.open.Kind != "" {
		p.Report.Item(p.open)
	}
	p.open = op.Item{}
	p.text.Reset()
}

// Progress shows what a command has added to its output, for agents that send all of it each time.
func Progress(report executor.Reporter, item op.Item, shown string) {
	if more, grew := strings.CutPrefix(item.Text, shown); grew && more != "" && item.Kind == op.CommandItem {
		report.Delta(op.Delta{Item: item.ID, Kind: item.Kind, Text: more})
	}
}
