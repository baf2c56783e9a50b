package cli

import (
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// usageError points to the help of a command or a noun, or to the program's when words is empty.
func usageError(words, format string, args ...any) *op.Error {
	return op.Errorf(op.BadUsage, format, args...).Next("see `%s --help`", strings.TrimSpace("maia "+words))
}

func (c *Command) misused(format string, args ...any) *op.Error {
	return op.Errorf(op.BadUsage, format, args...).Next("for example: %s", c.Example)
}

func (c *Command) missing(what string) *op.Error {
	return c.misused("maia %s needs %s", c.Words(), what)
}

// flagError rewords the parser's errors, which have no types to tell them apart.
func flagError(err error, words string, flags []Flag) *op.Error {
	if flag, ok := strings.CutPrefix(err.Error(), "flag needs an argument: "); ok {
		return usageError(words, "%s needs a value", flag)
	}
	name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !ok {
		return usageError(words, "%v", err)
	}
	problem := usageError(words, "unknown flag %.60q", "--"+name)
	var names []string
	for _, flag := range flags {
		names = append(names, flag.Name)
	}
	if strings.ContainsAny(name, " \n") {
		return problem.Next("put -- before text that starts with a dash")
	}
	if meant := closest(name, names); meant != "" {
		return problem.Next("did you mean --%s?", meant)
	}
	return problem
}

func unknownCommand(commands []*Command, noun, word string) *op.Error {
	names := namesUnder(commands, noun)
	problem := usageError(noun, "unknown command %.60q", strings.TrimSpace(noun+" "+word))
	if noun == "" && !slices.Contains(names, word) && find(commands, "session."+word) != nil {
		return problem.Next("did you mean `maia session %s`?", word)
	}
	if meant := closest(word, names); meant != "" {
		return problem.Next("did you mean `maia %s`?", strings.TrimSpace(noun+" "+meant))
	}
	if verbs := wordsForPeople(commands, noun); noun != "" && verbs != nil {
		return problem.Next("after `maia %s` comes one of: %s", noun, strings.Join(verbs, ", "))
	}
	return problem
}

// closest returns the name that word is a slip for, or a start of. It returns nothing when none is near.
func closest(word string, names []string) string {
	word = strings.ToLower(word)
	best, fewest := "", min(max(len(word)/2, 1), 2)+1
	for _, name := range names {
		if len(word) > 2*len(name) {
			continue
		}
		edits := editDistance(word, name)
		if len(word) > 1 && strings.HasPrefix(name, word) {
			edits = min(edits, 1)
		}
		if edits < fewest {
			best, fewest = name, edits
		}
	}
	return best
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b string) int {
	edits := make([][]int, len(a)+1)
	for i := range edits {
		edits[i] = make([]int, len(b)+1)
		for j := range edits[i] {
			switch {
			case i == 0 || j == 0:
				edits[i][j] = i + j
			case a[i-1] == b[j-1]:
				edits[i][j] = edits[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				edits[i][j] = 1 + min(edits[i-2][j-2], edits[i-1][j], edits[i][j-1])
			default:
				edits[i][j] = 1 + min(edits[i-1][j-1], edits[i-1][j], edits[i][j-1])
			}
		}
	}
	return edits[len(a)][len(b)]
}
