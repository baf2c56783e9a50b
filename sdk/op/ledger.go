package op

import "cmp"

// The operations on Runs.
var (
	LedgerStart = declare[LedgerStartInput, RunRef](Spec{
		Name: "ledger.start", Summary: "Start a plan. Ready Tasks run in parallel, each from the work of those that it comes after",
		Kind: Command, Risk: Reversible, Callers: delegators, Tool: "start_plan",
		Example: `maia ledger start --tasks '[{"name":"api","prompt":"add it"},{"name":"docs","prompt":"document it","after":["api"]}]'`,
	})
	LedgerList = declare[LedgerListInput, Page[RunSummary]](Spec{
		Name: "ledger.list", Summary: "List Runs, newest first",
		Kind: Query, Risk: Read, Callers: delegators, Tool: "list_runs", Example: "maia ledger list",
	})
	LedgerShow = declare[LedgerShowInput, Run](Spec{
		Name: "ledger.show", Summary: "Show a Run's Tasks, with their prompts, Sessions and results",
		Kind: Query, Risk: Read, Callers: delegators, Tool: "read_run", Example: "maia ledger show 91be",
	})
	LedgerWait = declare[LedgerWaitInput, RunSummary](Spec{
		Name: "ledger.wait", Summary: "Wait until a Run ends, or one of its Sessions needs a person",
		Kind: Stream, Risk: Read, Callers: delegators, Tool: "await_run", Example: "maia ledger wait 91be",
	})
	LedgerRetry = declare[TaskRef, RunRef](Spec{
		Name: "ledger.retry", Summary: "Run failed and cancelled Tasks again",
		Kind: Command, Risk: Reversible, Callers: delegators, Tool: "retry_run", Example: "maia ledger retry 91be --task api",
	})
	LedgerCancel = declare[TaskRef, RunRef](Spec{
		Name: "ledger.cancel", Summary: "Cancel unfinished Tasks",
		Kind: Command, Risk: Reversible, Callers: delegators, Tool: "cancel_run", Interrupts: true, Example: "maia ledger cancel 91be",
	})
)

// PlannedTask is one Task of a plan.
type PlannedTask struct {
	Name string `json:"name"`
	Assignment
	After   []string `json:"after,omitzero" jsonschema:"the names of the Tasks that it needs"`
	Retries *int     `json:"retries,omitzero" jsonschema:"after a failed turn (default 1)"`
}

// Plan is Tasks with their dependencies.
type Plan struct {
	Title string        `json:"title,omitzero" jsonschema:"what it is for"`
	Tasks []PlannedTask `json:"tasks" jsonschema:"each with a name of its own"`
	Base  string        `json:"base,omitzero" jsonschema:"the branch or commit to start from"`
}

// LedgerStartInput is the input of ledger.start.
type LedgerStartInput struct {
	InProject
	Plan
	Surroundings
}

func (in LedgerStartInput) validate() error {
	if len(in.Tasks) == 0 || len(in.Tasks) > MaxTasks {
		return Errorf(Invalid, "a plan has from 1 to %d Tasks, and this one has %d", MaxTasks, len(in.Tasks)).Next("list them in tasks")
	}
	for i, task := range in.Tasks {
		var problem error
		if task.Name == "" {
			return Errorf(Invalid, "Task %d has no name", i+1).Next("give each a name of its own")
		} else if retries := cmp.Or(task.Retries, new(0)); *retries < 0 || *retries > MaxRetries {
			problem = Errorf(Invalid, "retries is from 0 to %d", MaxRetries).Next("correct the value")
		}
		if err := cmp.Or(ValidateName(task.Name), task.validate(), problem); err != nil {
			return AsError(err).Within("the Task %.64q", task.Name)
		}
	}
	return validateLine("title", in.Title)
}

// WorkState is where a Task or a Run stands. It is derived from the turns that were dispatched.
type WorkState string

// The states.
const (
	WorkWaiting   WorkState = "waiting"
	WorkBlocked   WorkState = "blocked" // a Task that it needs has failed or was cancelled
	WorkRunning   WorkState = "running"
	WorkDone      WorkState = "done"
	WorkFailed    WorkState = "failed"
	WorkCancelled WorkState = "cancelled"
)

// RunRef names one Run.
type RunRef struct {
	Run string `json:"run" cli:"arg" jsonschema:"its ID"`
}

// TaskRef names a Run, and perhaps one of its Tasks.
type TaskRef struct {
	RunRef
	Task string `json:"task,omitzero" jsonschema:"only this one"`
}

// RunSummary is a Run in a line.
type RunSummary struct {
	Run     string    `json:"run"`
	Title   string    `json:"title,omitzero"`
	State   WorkState `json:"state"`
	Summary string    `json:"summary" jsonschema:"how many Tasks are in each state"`
	Needs   []string  `json:"needs_person,omitzero" jsonschema:"Sessions that wait for an answer or an approval"`
}

// Run is the ledger of one job.
type Run struct {
	RunSummary
	Tasks []Task `json:"tasks" jsonschema:"each after those that it needs"`
	Next  int    `json:"next,omitzero" jsonschema:"the offset of the rest"`
}

// Task is one part of a Run.
type Task struct {
	Name     string    `json:"name"`
	State    WorkState `json:"state"`
	After    []string  `json:"after,omitzero"`
	Session  string    `json:"session,omitzero"`
	Attempts int       `json:"attempts,omitzero"`
	Prompt   string    `json:"prompt" jsonschema:"cut, unless the Task is asked for by name"`
	Result   string    `json:"result,omitzero" jsonschema:"its Session's latest reply or question, or why it failed; cut likewise"`
}

// LedgerListInput is the input of ledger.list.
type LedgerListInput struct{ Paging }

// LedgerShowInput is the input of ledger.show.
type LedgerShowInput struct {
	TaskRef
	Offset int `json:"offset,omitzero" jsonschema:"the next of the page before"`
}

// LedgerWaitInput is the input of ledger.wait.
type LedgerWaitInput struct {
	RunRef
	Patient bool `json:"patient,omitzero" jsonschema:"go on waiting while a person is needed"`
	Patience
}
