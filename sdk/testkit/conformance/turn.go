package conformance

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Turn is one turn, with what has been read of its reports.
type Turn struct {
	ID      string
	Reports []op.Report

	session *Session
}

// Begin sends a prompt, which is a script for package model.
func (s *Session) Begin(prompt string, images ...executor.Image) *Turn {
	s.Helper()
	if s.plugin == nil {
		s.plugin = s.startPlugin()
	}
	t := &Turn{ID: "turn_" + rand.Text(), session: s}
	s.plugin.link.Begin(executor.Turn{ID: t.ID, Prompt: prompt, Images: images})
	return t
}

// Complete runs a turn, which must complete.
func (s *Session) Complete(prompt string) *Turn {
	s.Helper()
	return s.Begin(prompt).Ends(op.TurnCompleted)
}

// await reads up to the next report that is wanted.
func (t *Turn) await(what string, wanted func(op.Report) bool) op.Report {
	s := t.session
	s.Helper()
	for {
		report, err := s.plugin.receive()
		if err != nil {
			s.Fatalf("waiting for %s: %v\n%s\n%s", what, err, t, s.Read("plugin.log"))
		}
		t.Reports = append(t.Reports, report)
		if report.Thread != "" {
			s.Launch.Thread = report.Thread
		}
		switch {
		case report.Turn != t.ID:
			s.Fatalf("a report for another turn: %s", show(report))
		case wanted(report):
			return report
		case report.Ended != nil, report.Asked != nil:
			s.Fatalf("waiting for %s, got:\n%s", what, t)
		}
	}
}

// Ends waits for the turn to end in this state, with nobody asked anything on the way.
func (t *Turn) Ends(state op.TurnState) *Turn {
	t.session.Helper()
	t.await("the turn to be "+string(state), func(r op.Report) bool { return r.Ended != nil && r.Ended.State == state })
	return t
}

// Fails waits for the turn to fail.
func (t *Turn) Fails() *op.Failure {
	t.session.Helper()
	t.Ends(op.TurnFailed)
	return t.Reports[len(t.Reports)-1].Ended.Failure
}

// Asks waits for a question or a request. Its answer can be given with the function.
func (t *Turn) Asks() (op.Request, func(op.Answer)) {
	t.session.Helper()
	report := t.await("a request", func(r op.Report) bool { return r.Asked != nil })
	return *report.Asked, func(answer op.Answer) { t.session.plugin.link.Answer(t.ID, report.Number, answer) }
}

// Interrupt asks for an interrupt.
func (t *Turn) Interrupt() { t.session.plugin.link.Interrupt(t.ID) }

// Items returns the finished items of one kind.
func (t *Turn) Items(kind op.ItemKind) (items []op.Item) {
	for _, report := range t.Reports {
		if report.Item != nil && report.Item.Kind == kind {
			items = append(items, *report.Item)
		}
	}
	return items
}

// Said returns the agent's messages, a line each.
func (t *Turn) Said() string {
	var said []string
	for _, item := range t.Items(op.MessageItem) {
		said = append(said, item.Text)
	}
	return strings.Join(said, "\n")
}

// Want fails the test unless the condition holds, and shows the turn.
func (t *Turn) Want(holds bool, what string) {
	t.session.Helper()
	if !holds {
		t.session.Errorf("want %s, got:\n%s", what, t)
	}
}

// WantSaid wants the text in a message.
func (t *Turn) WantSaid(text string) {
	t.session.Helper()
	t.Want(strings.Contains(t.Said(), text), "a message with "+text)
}

func (t *Turn) has(report func(op.Report) bool) bool { return slices.ContainsFunc(t.Reports, report) }

// String shows the durable reports.
func (t *Turn) String() string {
	var lines []string
	for _, report := range t.Reports {
		if report.Number != 0 {
			report.Turn = ""
			lines = append(lines, string(show(report)))
		}
	}
	return strings.Join(lines, "\n")
}
