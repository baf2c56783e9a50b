package view

import (
	"regexp"
	"strings"
	"sync"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// tailLines is how much of a command's output is shown.
const tailLines = 5

// Timeline renders a Session's records in the order that they come. No text is shown twice.
type Timeline struct {
	Screen *screen.Screen
	// OwnTurn leaves out the prompt and the turn's end, which the person typed and the caller reports.
	OwnTurn bool
	// Full shows all of each command's output.
	Full bool

	open    map[string]*openItem
	last    string // the item that was written to last
	written bool
	missed  bool // live records were lost, so the next delta may be from the middle of an item
}

// openItem is an item that is partly shown.
type openItem struct {
	text   strings.Builder
	broken bool // some of its deltas were lost, so the rest waits for the finished item
}

// Add renders one record.
func (t *Timeline) Add(record op.Record) {
	switch {
	case record.Resync:
		t.missed = true
		for _, item := range t.open {
			item.broken = true
		}
	case record.Gap:
		t.paragraph("")
		t.Screen.Line(dim.Of("Earlier records have expired."))
	case record.Content != "":
		if record.Item.Kind != op.UsageItem {
			t.paragraph("")
			t.Screen.Line(dim.F("%s, %s: %s", record.Item.Kind, Count(record.Bytes, "byte"), record.Content))
		}
	case record.Began != nil:
		t.began(*record.Began)
	case record.Delta != nil && record.Delta.Kind == op.MessageItem:
		t.delta(*record.Delta)
	case record.Item != nil:
		t.finished(*record.Item)
		delete(t.open, record.Item.ID)
	case record.Approval != nil && record.Approval.State == op.Waiting:
		t.paragraph("")
		request(t.Screen, *record.Approval)
	case record.Approval != nil:
		settled(t.Screen, *record.Approval)
	case record.Ended != nil:
		t.open, t.missed = nil, false
		t.Screen.EndLine()
		if !t.OwnTurn {
			t.paragraph("")
			TurnLine(t.Screen, *record.Ended)
			failure(t.Screen, record.Ended.Failure)
		}
		if check := record.Ended.Check; check != nil {
			t.result(check.Item())
		}
	}
}

// paragraph sets an item apart from the one before, and reports whether it had to.
func (t *Timeline) paragraph(item string) bool {
	if item != "" && item == t.last {
		return false
	}
	if t.written || t.OwnTurn {
		t.Screen.Line()
	}
	t.last, t.written = item, true
	return true
}

func (t *Timeline) track(id string, broken bool) *openItem {
	if t.open == nil {
		t.open = map[string]*openItem{}
	}
	if t.open[id] == nil {
		t.open[id] = &openItem{broken: broken}
	}
	return t.open[id]
}

func (t *Timeline) began(item op.Item) {
	if t.open[item.ID] != nil {
		return
	}
	t.track(item.ID, false)
	if item.Kind == op.CommandItem || item.Kind == op.ToolCallItem {
		t.paragraph(item.ID)
		t.call(item)
	}
}

func (t *Timeline) delta(delta op.Delta) {
	if item := t.track(delta.Item, t.missed); !item.broken {
		item.text.WriteString(delta.Text)
		t.say(delta.Item, delta.Text)
	}
}

func (t *Timeline) say(item, text string) {
	if text != "" {
		t.paragraph(item)
		t.Screen.Text(plain.Of(text))
	}
}

func (t *Timeline) finished(item op.Item) {
	s := t.Screen
	switch item.Kind {
	case op.UsageItem:
	case op.PromptItem:
		if !t.OwnTurn {
			t.paragraph("")
			s.Block("> ", bold.Of(item.Text))
		}
	case op.MessageItem:
		t.message(item)
	case op.CommandItem, op.ToolCallItem:
		t.result(item)
	case op.FileChangeItem:
		t.paragraph(item.ID)
		s.Line(cyan.Of("Edit"), red.Of(when(item.Failed, " failed")))
		s.Columns("  ", fileRows(item.Files)...)
	case op.QuestionItem:
		t.paragraph(item.ID)
		s.Block("? ", yellow.Of(item.Text))
		s.Block("  - ", plain.Of(strings.Join(item.Options, "\n")))
	case op.ErrorItem:
		t.paragraph(item.ID)
		s.Block("! ", red.Of(item.Text))
	default:
		if item.Text != "" {
			t.paragraph(item.ID)
			s.Block("", dim.Of(item.Text))
		}
	}
}

// message writes whatever the deltas left out.
func (t *Timeline) message(item op.Item) {
	open := t.track(item.ID, false)
	shown := open.text.String()
	before, after, found := strings.Cut(item.Text, shown)
	switch {
	case found:
	case strings.TrimSpace(shown) == strings.TrimSpace(item.Text) || item.Truncated && !open.broken:
		before = ""
	default: // the agent revised it, so the deltas were a draft
		t.last, before, after = "", "", item.Text
	}
	t.say(item.ID, after)
	t.Screen.EndLine()
	if strings.TrimSpace(before) != "" { // the viewer came in part-way
		t.Screen.Line(dim.Of("That message began:"))
		t.Screen.Block("", plain.Of(before+"…"))
	}
}

func (t *Timeline) call(item op.Item) {
	if item.Kind == op.ToolCallItem {
		t.Screen.Fit(cyan.Of(item.Tool), dim.Of(when(item.Arguments != "", " "+firstLine(item.Arguments))))
		return
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(item.Command), "\n")
	t.Screen.Line(cyan.Of("$ " + first))
	t.Screen.Block("  ", cyan.Of(rest))
}

func (t *Timeline) result(item op.Item) {
	s, output, failed := t.Screen, readable(item.Text), item.Failed || item.ExitCode != nil && *item.ExitCode != 0
	announced := t.open[item.ID] != nil
	if announced && len(output) == 0 && !failed {
		return
	}
	if moved := t.paragraph(item.ID); !announced {
		t.call(item)
	} else if moved {
		s.Fit(dim.Of("From " + firstLine(item.Command+item.Tool) + ":"))
	}
	if hidden := len(output) - tailLines; hidden > 1 && !t.Full {
		s.Line(dim.F("  … %s", Count(hidden, "earlier line")))
		output = output[hidden:]
	}
	for _, line := range output {
		if t.Full {
			s.Block("  ", dim.Of(line+"\n"))
		} else {
			s.Fit(dim.Of("  " + line))
		}
	}
	if failed && item.ExitCode != nil {
		s.Line(red.F("  exit %d", *item.ExitCode))
	} else if failed {
		s.Line(red.Of("  failed"))
	}
}

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mK]`) })

// readable splits a command's output into lines, without the colours and overwritten progress that would be noise
// once escaped.
func readable(output string) []string {
	if strings.Contains(output, "\x1b") {
		output = colourCodes().ReplaceAllString(output, "")
	}
	var lines []string
	for line := range strings.Lines(strings.TrimRight(output, " \r\n")) {
		line = strings.TrimRight(line, "\r\n")
		lines = append(lines, line[strings.LastIndexByte(line, '\r')+1:])
	}
	return lines
}
