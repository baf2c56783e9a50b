package cli

import (
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// groupHelp lists a noun's verbs, or the program's commands when noun is empty.
func groupHelp(s *screen.Screen, commands []*Command, noun string) {
	var entries, nouns []op.Detail
	var examples []string
	for _, name := range namesUnder(commands, noun) {
		if c := find(commands, strings.TrimPrefix(noun+"."+name, ".")); c != nil {
			entries, examples = append(entries, op.Detail{Label: name, Value: c.Summary}), append(examples, c.Example)
		} else {
			nouns = append(nouns, op.Detail{Label: name, Value: strings.Join(namesUnder(commands, name), ", ")})
		}
	}
	if noun == "" {
		s.Line(screen.Plain.Of("Maia runs coding agents as durable, sandboxed Sessions in git worktrees."))
		s.Line()
	}
	program := strings.TrimSpace("maia " + noun)
	s.Line(screen.Bold.Of("Usage: "), screen.Plain.Of(program+" COMMAND [flags]"))
	section(s, "Commands", entries)
	section(s, "Nouns and their verbs", nouns)
	section(s, "Flags on every command", flagDetails(GlobalFlags()))
	example(s, examples[0])
	s.Line()
	s.Line(screen.Dim.F("For more, run: %s COMMAND --help", program))
}

func commandHelp(s *screen.Screen, c *Command) {
	for _, line := range wrap(c.Summary+".", helpWidth(s)) {
		s.Line(screen.Plain.Of(line))
	}
	s.Line()
	s.Line(screen.Bold.Of("Usage: "), screen.Plain.Of(c.Usage()+" [flags]"))
	section(s, "Arguments", c.Arguments())
	section(s, "Flags", flagDetails(slices.Concat(c.Flags(), GlobalFlags())))
	example(s, c.Example)
}

func flagDetails(flags []Flag) []op.Detail {
	details := make([]op.Detail, len(flags))
	for i, flag := range flags {
		details[i] = op.Detail{Label: flag.Label(), Value: flag.Help}
		if flag.Short != "" {
			details[i].Label += ", -" + flag.Short
		}
	}
	return details
}

func section(s *screen.Screen, title string, entries []op.Detail) {
	if len(entries) == 0 {
		return
	}
	widest := slices.MaxFunc(entries, func(a, b op.Detail) int { return len(a.Label) - len(b.Label) })
	var rows []screen.Row
	for _, entry := range entries {
		for _, line := range wrap(entry.Value, helpWidth(s)-len(widest.Label)-4) {
			rows = append(rows, screen.Row{screen.Cyan.Of(entry.Label), screen.Plain.Of(line)})
			entry.Label = ""
		}
	}
	s.Line()
	s.Line(screen.Bold.Of(title + ":"))
	s.Columns("  ", rows...)
}

func example(s *screen.Screen, commandLine string) {
	s.Line()
	s.Line(screen.Bold.Of("Example:"))
	s.Line(screen.Plain.Of("  " + commandLine))
}

func helpWidth(s *screen.Screen) int {
	const widest = 120
	if columns, _ := s.Size(); columns > 0 {
		return min(columns, widest)
	}
	return widest
}

func wrap(text string, columns int) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		last := &lines[len(lines)-1]
		if *last != "" && len(*last)+1+len(word) > columns {
			lines = append(lines, word)
		} else {
			*last = strings.TrimSpace(*last + " " + word)
		}
	}
	return lines
}
