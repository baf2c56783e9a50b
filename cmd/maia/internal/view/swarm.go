package view

import (
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Agents is a table of Agents.
func Agents(s *screen.Screen, page op.Page[op.AgentSummary]) {
	list(s, page, "No Agents. Define one with: maia agent create NAME", []string{"NAME", "VERSION", "ROLE", "EXECUTOR", "DESCRIPTION"}, func(a op.AgentSummary) row {
		return row{bold.Of(a.Name), plain.F("%d%s", a.Version, when(a.Disabled, ", disabled")), plain.Of(string(a.Role)), plain.Of(a.Executor), plain.Of(a.Description)}
	})
}

// AgentChanged returns a view that confirms a change with a word.
func AgentChanged(word string) func(*screen.Screen, op.AgentSummary) {
	return func(s *screen.Screen, a op.AgentSummary) {
		s.Line(plain.Of(word+" the Agent "), bold.Of(a.Name), plain.F(", version %d.", a.Version))
		if !a.Disabled {
			steps(s, fact("Run", "maia run --agent "+op.Quote(a.Name)+` "what to do"`))
		}
	}
}

// Guard shows a Project's limits, by the flags that change them.
func Guard(s *screen.Screen, p op.Project) {
	s.Line(plain.Of("The guard of "), bold.Of(p.Name))
	facts(s, "  ", p.Guard.Details()...)
}

// Sent returns a view that confirms a command on a message with a word.
func Sent(word string) func(*screen.Screen, op.Sent) {
	return func(s *screen.Screen, sent op.Sent) {
		s.Line(plain.Of(word+" message "), bold.Of(Short(sent.ID)), plain.Of("."))
	}
}

// Inbox shows messages from the oldest of the page, each after a margin that its sender cannot write in.
func Inbox(s *screen.Screen, page op.Page[op.Message]) {
	if len(page.Items) == 0 {
		s.Line(plain.Of("No messages."))
	}
	for _, m := range slices.Backward(page.Items) {
		style := map[op.MessageState]screen.Style{op.MessageWaiting: yellow, op.MessageDead: red, op.MessageDone: dim}[m.State]
		from := m.From
		if strings.Contains(from, "_") {
			from = Short(from)
		}
		s.Line(bold.Of(Short(m.ID)), plain.Of(" from "+from+when(m.ReplyTo != "", ", replying to "+Short(m.ReplyTo))+"  "), style.Of(string(m.State)),
			dim.Of("  "+joined(", ", ago(m.At), when(m.Attempts > 1, Count(m.Attempts, "attempt")))))
		s.Block("  | ", plain.Of(m.Text))
	}
	More(s, page.Next)
}

// Peers is a table of the Sessions that a Session sees.
func Peers(s *screen.Screen, peers op.Peers) {
	page := op.Page[op.Peer]{Items: peers.Items}
	if peers.Next != "" {
		page.Next = &peers.Next
	}
	list(s, page, "No Sessions.", []string{"ID", "STATE", "PARENT", "TITLE"}, func(p op.Peer) row {
		return row{bold.Of(Short(p.ID)), state(p.State), dim.Of(Short(p.Parent)), plain.Of(p.Title)}
	})
}

// Awaited shows how each Session stands, with its words.
func Awaited(s *screen.Screen, awaited op.Awaited) {
	for _, status := range awaited.Sessions {
		s.Line(bold.Of(Short(status.ID)+"  "), state(op.TurnState(status.State)), plain.Of("  "+status.Title))
		s.Block("  | ", plain.Of(status.Text))
	}
	s.Line(dim.Of(awaited.Summary))
}

// Holds is a table of holds.
func Holds(s *screen.Screen, page op.Page[op.Hold]) {
	list(s, page, "Nothing is on hold.", []string{"KIND", "NAME", "SINCE", "REASON"}, func(h op.Hold) row {
		return row{plain.Of(h.Kind), bold.Of(h.Name), dim.Of(ago(h.Since)), plain.Of(h.Reason)}
	})
}

// HoldChanged returns a view that confirms a change with a word.
func HoldChanged(word string) func(*screen.Screen, op.Hold) {
	return func(s *screen.Screen, h op.Hold) {
		s.Line(plain.F("%s the %s ", word, h.Kind), bold.Of(h.Name), plain.Of("."))
	}
}
