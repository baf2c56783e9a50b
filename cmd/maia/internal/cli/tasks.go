package cli

import (
	"os"
	"strings"
	"unicode/utf8"

	"github.com/maiaos/maia/sdk/op"
)

// taskLine is one prompt, with its line in the task file. One that came from no file has the number 0.
type taskLine struct {
	number int
	prompt string
	// executor is set when several try the same prompt.
	executor string
}

// taskLines returns the prompts that `maia run` was given, all of them checked.
func (inv *invocation) taskLines(in runInput) ([]taskLine, error) {
	switch {
	case in.FromFile != "" && in.Prompt != "":
		return nil, usageError("run", "give a prompt or --from-file, not both")
	case in.FromFile != "" && in.Title != "":
		return nil, usageError("run", "--title names one Session, so it cannot go with --from-file")
	case in.FromFile != "" && in.HostAuthority:
		return nil, usageError("run", "--host-authority is for one Session, so it cannot go with --from-file")
	case in.FromFile != "":
		return inv.readTasks(in.FromFile)
	case in.Prompt != "":
		return []taskLine{{prompt: in.Prompt}}, nil
	case inv.stdin.terminal:
		return nil, runCommand().missing("a prompt")
	}
	prompt, err := inv.readField(promptField)
	if err == nil {
		err = checkPrompt(prompt)
	}
	return []taskLine{{prompt: prompt}}, err
}

func (inv *invocation) readTasks(path string) ([]taskLine, error) {
	if path == "-" {
		text, err := inv.stdin.read("task list")
		if err != nil {
			return nil, err
		}
		return parseTasks(text, "standard input")
	}
	file, err := os.Open(path)
	if err != nil {
		code := op.Invalid
		if os.IsNotExist(err) {
			code = op.NotFound
		}
		return nil, op.Errorf(code, "the task file cannot be read: %v", err).Next("give --from-file a text file with one task on each line")
	}
	defer file.Close()
	text, err := readText(file, path)
	if err != nil {
		return nil, err
	}
	return parseTasks(text, path)
}

func parseTasks(text, source string) ([]taskLine, error) {
	var tasks []taskLine
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		// Files that were joined keep a byte order mark at each seam.
		prompt := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if prompt == "" {
			continue
		}
		if strings.HasPrefix(prompt, "```") { // a pasted code block would start an agent on each of its lines
			return nil, op.Errorf(op.Invalid, "line %d of %s is a code fence, not a task", i+1, source).
				Next("remove it: each line is a task of its own")
		}
		if err := checkPrompt(prompt); err != nil {
			return nil, op.AsError(err).Within("line %d of %s", i+1, source)
		}
		tasks = append(tasks, taskLine{number: i + 1, prompt: prompt})
	}
	if len(tasks) == 0 {
		return nil, op.Errorf(op.Invalid, "%s holds no tasks", source).Next("write one task on each line")
	}
	return tasks, nil
}

func checkPrompt(prompt string) error {
	if !utf8.ValidString(prompt) {
		return op.Errorf(op.Invalid, "the prompt is not UTF-8 text").Next("save it as UTF-8")
	}
	return op.ValidatePrompt(prompt)
}
