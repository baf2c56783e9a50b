package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// groupHelp lists a noun's verbs, or the program's commands when noun is empty.
func groupHelp(s *screen.Screen, commands []*Command, noun string) {
	if summary := nouns[noun]; noun == "" || summary != "" {
		s.Line(screen.Plain.Of(cmp.Or(summary, "Maia runs coding agents as durable, sandboxed Sessions in git worktrees") + "."))
		s.Line()
	}
	program := strings.TrimSpace("maia " + noun)
	s.Line(screen.Bold.Of("Usage: "), screen.Plain.Of(program+" COMMAND [flags]"))
	var firstExample string
	for _, t := range topicsOf(commands, noun) {
		var entries []op.Detail
		for word := range strings.FieldsSeq(t.words) {
			entry := op.Detail{Label: word + " …", Value: nouns[word]}
			if c := find(commands, strings.TrimPrefix(noun+"."+word, ".")); c != nil {
				entry, firstExample = op.Detail{Label: word, Value: c.Summary}, cmp.Or(firstExample, c.Example)
			}
			entries = append(entries, entry)
		}
		section(s, t.title, entries)
	}
	section(s, "Flags on every command", flagDetails(GlobalFlags()))
	if firstExample != "" {
		example(s, firstExample)
	}
	s.Line()
	if others := without(namesUnder(commands, noun), wordsForPeople(commands, noun)); len(others) > 0 {
		s.Line(screen.Dim.Of("For programs: " + strings.Join(others, ", ")))
	}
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
