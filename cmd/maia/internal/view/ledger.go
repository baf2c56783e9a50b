package view

import (
	"slices"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// deepestIndent keeps a long chain of Tasks within the window.
const deepestIndent = 8

func workState(state op.WorkState) screen.Span {
	return map[op.WorkState]screen.Style{
		op.WorkDone: green, op.WorkRunning: cyan, op.WorkFailed: red, op.WorkBlocked: yellow, op.WorkAsking: yellow, op.WorkWaiting: dim, op.WorkCancelled: dim,
	}[state].Of(string(state))
}

// Runs is a table of Runs.
func Runs(s *screen.Screen, page op.Page[op.RunSummary]) {
	list(s, page, "No Runs. Start one with: maia run --plan FILE", []string{"ID", "STATE", "TASKS", "TITLE"}, func(r op.RunSummary) row {
		return row{bold.Of(Short(r.Run)), workState(r.State), plain.Of(r.Summary), plain.Of(r.Title)}
	})
}

// RunChanged returns a view that confirms a command on a Run with a word.
func RunChanged(word string) func(*screen.Screen, op.RunRef) {
	return func(s *screen.Screen, r op.RunRef) {
		s.Line(plain.Of(word+" Run "), bold.Of(Short(r.Run)), plain.Of("."))
		steps(s, fact("Wait", "maia ledger wait "+Short(r.Run)), fact("Show", "maia ledger show "+Short(r.Run)))
	}
}

// Run draws the Tasks as a tree, each under the last that it needs. A failure, or a lone Task, is then shown in full.
func Run(s *screen.Screen, run op.Run) {
	s.Line(plain.Of("Run "), bold.Of(Short(run.Run)), plain.Of("  "+run.Title+"  "), workState(run.State), dim.Of(" · "+run.Summary))
	under, shown, needed := map[string][]op.Task{}, map[string]bool{}, map[string]bool{}
	for _, task := range run.Tasks {
		var above string
		for _, name := range task.After {
			if needed[name] = true; shown[name] {
				above = name
			}
		}
		under[above], shown[task.Name] = append(under[above], task), true
	}
	s.Line()
	s.Table([]string{"TASK", "STATE", "SESSION", "ALSO AFTER", "RESULT"}, branches(under, "", nil))
	var next []op.Detail
	for _, task := range run.Tasks {
		if len(run.Tasks) == 1 || task.State == op.WorkFailed {
			s.Line()
			facts(s, "", fact("Task", task.Name), fact("Prompt", when(len(run.Tasks) == 1, task.Prompt)), fact("Result", task.Result))
		}
		if task.State == op.WorkAsking {
			next = append(next, fact("Asks", task.Prompt), fact("Answer", "maia ledger answer "+Short(run.Run)+" --task "+task.Name+" TEXT"))
		}
		if run.State == op.WorkDone && !needed[task.Name] && task.Session != "" && len(next) < 10 { // its work has that of all before it
			next = append(next, fact("Merge "+task.Name, SessionCommand("merge", task.Session)))
		}
	}
	if next != nil {
		steps(s, next...)
	}
}

func branches(under map[string][]op.Task, above string, margin []string) (rows []row) {
	for i, task := range under[above] {
		joint, below := "├─ ", "│  "
		if above == "" {
			joint, below = "", ""
		} else if i == len(under[above])-1 {
			joint, below = "└─ ", "   "
		}
		others := slices.DeleteFunc(slices.Clone(task.After), func(name string) bool { return name == above })
		rows = append(rows, row{
			bold.Of(strings.Join(margin[:min(len(margin), deepestIndent)], "") + joint + task.Name), workState(task.State),
			plain.Of(Short(task.Session)), dim.Of(strings.Join(others, ", ")), plain.Of(firstLine(task.Result)),
		})
		rows = append(rows, branches(under, task.Name, append(margin, below))...)
	}
	return rows
}
