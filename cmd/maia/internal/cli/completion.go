package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// completeArg asks for the words that could end the command line after it. No command is parsed or run.
const completeArg = "__complete"

type shell string

// Values implements op.Enum.
func (shell) Values() []string { return []string{"bash", "zsh", "fish"} }

// These pass the typed words on as data. The parser's own bash script evaluates them, which would carry out a
// redirection or a substitution at the press of Tab.
const (
	bashScript = `_maia() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <(command maia __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _maia maia
`
	zshScript = `#compdef maia
_maia() {
  local -a found
  found=(${(f)"$(command maia __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( ${#found} )); then compadd -- $found; else _files; fi
}
if [[ $funcstack[1] == _maia ]]; then _maia; else compdef _maia maia; fi
`
	fishScript = `function __maia_complete
    set -l typed (commandline -opc)
    set -l current (commandline -ct)
    set -e typed[1]
    command maia __complete $typed "$current" 2>/dev/null
end
complete -c maia -f -a '(__maia_complete)'
complete -c maia -l from-file -r -F
`
)

type completionInput struct {
	Shell shell `json:"shell" cli:"arg" jsonschema:"the shell"`
}

type completionResult struct {
	Script string `json:"script"`
}

func completionCommand() *Command {
	return command[completionResult](op.Spec{
		Name: "completion", Summary: "Print the script that completes commands in a shell", Example: `eval "$(maia completion bash)"`,
	}, func(_ context.Context, inv *invocation, in completionInput) error {
		script := map[shell]string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}[in.Shell]
		return show(inv, completionResult{script}, func(s *screen.Screen, _ completionResult) { s.Exact(script) })
	})
}

// complete prints the candidates for the last of the typed words.
func (inv *invocation) complete(ctx context.Context, commands []*Command, typed []string) {
	if len(typed) == 0 {
		typed = []string{""}
	}
	before, current := typed[:len(typed)-1], typed[len(typed)-1]
	if slices.Contains(before, "--") {
		return
	}
	for _, candidate := range inv.candidates(ctx, commands, before, current) {
		if strings.HasPrefix(candidate, current) {
			inv.out.Line(screen.Plain.Of(candidate))
		}
	}
}

func (inv *invocation) candidates(ctx context.Context, commands []*Command, before []string, current string) []string {
	var c *Command
	var noun string
	flags, arguments := GlobalFlags(), 0
	for i := 0; i < len(before); i++ {
		word := before[i]
		valued := slices.IndexFunc(flags, func(flag Flag) bool { return flag.Value != "" && word == "--"+flag.Name })
		switch {
		case valued >= 0 && i == len(before)-1:
			return flags[valued].Choices
		case valued >= 0:
			i++
		case strings.HasPrefix(word, "-"):
		case c != nil:
			arguments++
		default:
			noun = strings.TrimPrefix(noun+"."+word, ".")
			if c = find(commands, noun); c != nil {
				flags = append(c.Flags(), flags...)
			}
		}
	}
	switch {
	case strings.HasPrefix(current, "-"):
		return mapped(flags, func(flag Flag) string { return "--" + flag.Name })
	case c == nil:
		return wordsForPeople(commands, noun)
	case arguments < len(c.positionals()):
		return inv.argumentCandidates(ctx, c.positionals()[arguments])
	}
	return nil
}

func (inv *invocation) argumentCandidates(ctx context.Context, field op.Field) []string {
	switch field.Name {
	case "operation":
		return operationNames()
	case "session":
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		page, _ := query(ctx, inv, op.SessionList, op.SessionListInput{}) // with no Node there is nothing to offer
		return mapped(page.Items, func(session op.Session) string { return view.Short(session.ID) })
	}
	return field.Values
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
