package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const separator = ";;"

type verb string

const (
	say      verb = "say"
	think    verb = "think"
	run      verb = "run"
	write    verb = "write"
	read     verb = "read"
	edit     verb = "edit"
	search   verb = "search"
	ask      verb = "ask"
	escalate verb = "escalate"
	mcp      verb = "mcp"
	call     verb = "call"
	output   verb = "output"
	recall   verb = "recall"
	hold     verb = "hold"
	quota    verb = "quota"
	fail     verb = "fail"
)

// The ways to fail, besides a status.
const (
	limit      = "limit"
	limitIn    = "limit-in"
	overloaded = "overloaded"
	cut        = "cut"
	garbage    = "garbage"
	silent     = "silent"
)

type step struct {
	verb verb
	// target is the path of a file step, the tool of a call, or the way to fail.
	target string
	text   string
	// replaced is the old line of an edit, server the MCP server of a tool, and options the answers to a question.
	replaced, server string
	options          []string
	// amount is the percent of a quota, or the seconds until a limit resets.
	amount int
	// times bounds how often a step fails. Zero is always.
	times int
	// place is the step's index in its script.
	place int
}

func (s step) callsTool() bool {
	return slices.Contains([]verb{run, write, read, edit, search, ask, escalate, mcp, call}, s.verb)
}

// status is the HTTP status that the step fails with, or zero.
func (s step) status() int {
	if status, _ := strconv.Atoi(s.target); s.verb == fail && status >= 400 && status <= 599 {
		return status
	}
	return 0
}

func parseScript(prompt string) ([]step, error) {
	var steps []step
	for place, source := range strings.Split(prompt, separator)[1:] {
		parsed, ok := parseStep(strings.TrimSpace(source))
		if !ok {
			return nil, fmt.Errorf("step %d of the script is not understood: %q", place+1, source)
		}
		parsed.place = place
		steps = append(steps, parsed)
	}
	return steps, nil
}

func parseStep(source string) (parsed step, ok bool) {
	word, rest := cutWord(source)
	parsed = step{verb: verb(word), text: rest}
	switch parsed.verb {
	case say, think:
		parsed.text = withNewlines(rest)
		return parsed, rest != ""
	case run, escalate, recall, hold:
		return parsed, rest != ""
	case output:
		return parsed, rest == ""
	case write:
		parsed.target, rest = cutWord(rest)
		parsed.text = withNewlines(rest)
		return parsed, parsed.target != ""
	case read:
		parsed.target, rest = cutWord(rest)
		return parsed, parsed.target != "" && rest == ""
	case edit:
		parsed.target, rest = cutWord(rest)
		parsed.replaced, rest = cutWord(rest)
		parsed.text, rest = cutWord(rest)
		return parsed, parsed.text != "" && rest == ""
	case search:
		parsed.text, rest = cutWord(rest)
		parsed.target, rest = cutWord(rest)
		return parsed, parsed.target != "" && rest == ""
	case ask:
		parts := strings.Split(rest, " | ")
		parsed.text, parsed.options = parts[0], parts[1:]
		return parsed, len(parsed.options) >= 2
	case mcp:
		parsed.server, rest = cutWord(rest)
		parsed.target, parsed.text = cutWord(rest)
		return parsed, gjson.Valid(parsed.text)
	case call:
		parsed.target, parsed.text = cutWord(rest)
		return parsed, parsed.target != ""
	case quota:
		parsed.amount, _ = strconv.Atoi(rest)
		return parsed, parsed.amount > 0 && parsed.amount <= 100
	case fail:
		if parsed.target, rest = cutWord(rest); parsed.target == limitIn {
			word, rest = cutWord(rest)
			parsed.amount, _ = strconv.Atoi(word)
		}
		parsed.times, _ = strconv.Atoi(rest)
		known := parsed.status() != 0 || parsed.amount > 0 || slices.Contains([]string{limit, overloaded, cut, garbage, silent}, parsed.target)
		return parsed, known && (rest == "" || parsed.times > 0)
	}
	return parsed, false
}

// cutWord splits off the first word, which may be quoted.
func cutWord(text string) (word, rest string) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil {
		word, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
		return word, strings.TrimSpace(text[len(quoted):])
	}
	word, rest, _ = strings.Cut(text, " ")
	return word, strings.TrimSpace(rest)
}

func withNewlines(text string) string { return strings.ReplaceAll(text, `\n`, "\n") }

// nextResponse returns the steps that follow the tool calls already answered, up to and with the next call.
func nextResponse(steps []step, answered int) []step {
	if len(steps) == 0 {
		return []step{{verb: say, text: "OK."}}
	}
	for ; answered > 0 && len(steps) > 0; steps = steps[1:] {
		if steps[0].callsTool() {
			answered--
		}
	}
	if len(steps) == 0 {
		return []step{{verb: say, text: "Done."}}
	}
	if next := slices.IndexFunc(steps, step.callsTool); next >= 0 {
		return steps[:next+1]
	}
	return steps
}
