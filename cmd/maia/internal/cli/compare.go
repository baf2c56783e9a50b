package cli

import (
	"cmp"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// attemptResult is how one agent did at a task that several were given.
type attemptResult struct {
	Executor  string   `json:"executor"`
	Session   string   `json:"session"`
	Succeeded bool     `json:"succeeded" jsonschema:"its goal is met or, with no check, its turn completed"`
	Check     string   `json:"check,omitzero" jsonschema:"passed, failed or not_run"`
	Files     int      `json:"files"`
	Additions int      `json:"additions"`
	Deletions int      `json:"deletions"`
	Usage     op.Usage `json:"usage"`
	Seconds   float64  `json:"seconds"`
}

// contenders turns a prompt for several executors into a task for each.
func contenders(in runInput, lines []taskLine) (tasks []taskLine, err error) {
	if !strings.Contains(in.Executor, ",") {
		return lines, nil
	} else if in.FromFile+in.Connection+in.Agent != "" || in.Merge || in.HostAuthority {
		return nil, usageError("run", "several executors try one prompt, with no --from-file, --connection, --agent, --merge or --host-authority")
	}
	for name := range strings.SplitSeq(in.Executor, ",") {
		if name = strings.TrimSpace(name); name != "" {
			tasks = append(tasks, taskLine{number: len(tasks) + 1, prompt: lines[0].prompt, executor: name})
		}
	}
	if tasks == nil {
		return nil, usageError("run", "--executor names no executor")
	}
	return tasks, nil
}

func comparison(tasks []*view.Task) (results []attemptResult) {
	for _, task := range tasks {
		diff := cmp.Or(task.Diff, &op.Diff{})
		results = append(results, attemptResult{
			Executor: task.Executor, Session: task.Created.ID, Succeeded: taskError(task) == nil, Check: task.Check(),
			Files: len(diff.Files), Additions: diff.Additions, Deletions: diff.Deletions, Usage: task.Usage, Seconds: task.Took().Seconds(),
		})
	}
	return results
}
