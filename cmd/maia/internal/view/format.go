// Package view renders results for people. It calls nothing and decides nothing.
package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

type row = screen.Row

const (
	plain  = screen.Plain
	bold   = screen.Bold
	dim    = screen.Dim
	red    = screen.Red
	green  = screen.Green
	yellow = screen.Yellow
	cyan   = screen.Cyan
)

// Short is the start of an ID or a commit, which the Node and git take in place of the whole.
func Short(id string) string {
	hex := id[strings.LastIndexByte(id, '_')+1:]
	return hex[:min(len(hex), 8)]
}

// SessionCommand is a command line about one Session, ready to paste.
func SessionCommand(verb, id string, rest ...string) string {
	return strings.Join(append([]string{"maia session", verb, op.Quote(Short(id))}, rest...), " ")
}

// ContinueCommand is the command that gives a Session its next turn.
func ContinueCommand(id string) string { return SessionCommand("send", id, `"what to do next"`) }

// Count is a number with its noun.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(int64(n)) + " " + noun
}

func number(n int64) string { return humanize.Comma(n) }

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func duration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/(24*time.Hour))
	}
}

func timestamp(t time.Time) string { return t.Local().Format(time.DateTime) }

func usage(u op.Usage) string {
	return Count(u.Tokens(), "token") + ", " + Count(u.ModelCalls, "model call") + when(u.Cost > 0, ", "+cost(u))
}

// took is how long a turn ran, or has run so far.
func took(turn op.Turn) string {
	switch {
	case turn.StartedAt.IsZero():
		return ""
	case turn.EndedAt.IsZero():
		return duration(time.Since(turn.StartedAt))
	}
	return duration(turn.EndedAt.Sub(turn.StartedAt))
}

// state colours the state of a Session or a turn. The two share their words for work in progress.
func state[S op.SessionState | op.TurnState](s S) screen.Span {
	style := plain
	switch string(s) {
	case string(op.TurnRunning), string(op.Checking), string(op.InMergeQueue):
		style = cyan
	case string(op.TurnCompleted):
		style = green
	case string(op.TurnFailed), string(op.TurnUnknown):
		style = red
	case string(op.TurnInterrupted), string(op.Stopped):
		style = yellow
	case string(op.TurnQueued), string(op.TurnCancelled), string(op.Archived):
		style = dim
	}
	return style.Of(string(s))
}

func firstLine(text string) string {
	line, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if rest != "" {
		return strings.TrimSpace(line) + " …"
	}
	return line
}

// joined separates the parts that are not empty.
func joined(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// facts writes labelled values, leaving out the empty ones.
func facts(s *screen.Screen, margin string, details ...op.Detail) {
	var rows []row
	for _, detail := range details {
		label := detail.Label
		for line := range strings.Lines(detail.Value) {
			rows = append(rows, row{dim.Of(label), plain.Of(strings.TrimRight(line, "\r\n"))})
			label = ""
		}
	}
	s.Columns(margin, rows...)
}

func fact(label, value string) op.Detail { return op.Detail{Label: label, Value: value} }

// steps suggests commands, each after a word for what it does.
func steps(s *screen.Screen, commands ...op.Detail) {
	s.Line()
	facts(s, "", commands...)
}

// list writes a page as a table, or says that it is empty.
func list[T any](s *screen.Screen, page op.Page[T], empty string, heading []string, cells func(T) row) {
	if len(page.Items) == 0 {
		s.Line(plain.Of(empty))
		return
	}
	rows := make([]row, len(page.Items))
	for i, item := range page.Items {
		rows[i] = cells(item)
	}
	s.Table(heading, rows)
	More(s, page.Next)
}

// More says how to get the next page, if there is one.
func More(s *screen.Screen, next *string) {
	if next != nil {
		s.Line(dim.F("There is more: add --cursor %s", op.Quote(*next)))
	}
}
