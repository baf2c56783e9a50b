package op

import (
	"cmp"
	"time"
)

// The operations on Runs.
var (
	LedgerStart = declare[LedgerStartInput, RunRef](Spec{
		Name: "ledger.start", Summary: "Start a plan. Ready Tasks run in parallel, each from the work that it needs",
		Kind: Command, Risk: Reversible, Callers: delegators, Tool: "start_plan",
		Example: `maia ledger start --tasks '[{"name":"api","prompt":"add it"},{"name":"docs","prompt":"document it","after":["api"]}]'`,
	})
	LedgerList = declare[LedgerListInput, Page[RunSummary]](Spec{
		Name: "ledger.list", Summary: "List Runs, newest first",
		Kind: Query, Risk: Read, Cockpit: true, Callers: delegators, Tool: "list_runs", Example: "maia ledger list",
	})
	LedgerShow = declare[LedgerShowInput, Run](Spec{
		Name: "ledger.show", Summary: "Show a Run's Tasks, with their prompts, Sessions and results",
		Kind: Query, Risk: Read, Cockpit: true, Callers: delegators, Tool: "read_run", Example: "maia ledger show 91be",
	})
	LedgerWait = declare[LedgerWaitInput, RunSummary](Spec{
		Name: "ledger.wait", Summary: "Wait until a Run ends, or needs a person",
		Kind: Stream, Risk: Read, Callers: delegators, Tool: "await_run", Example: "maia ledger wait 91be",
	})
	LedgerRetry = declare[TaskRef, RunRef](Spec{
		Name: "ledger.retry", Summary: "Run failed and cancelled Tasks again",
		Kind: Command, Risk: Reversible, Callers: delegators, Tool: "retry_run", Example: "maia ledger retry 91be --task api",
	})
	LedgerQuestions = declare[None, Page[RunQuestion]](Spec{
		Name: "ledger.questions", Summary: "List the Tasks that wait for a person",
		Kind: Query, Risk: Read, Cockpit: true, Callers: coordinator, Example: "maia ledger questions",
	})
	LedgerAnswer = declare[LedgerAnswerInput, RunRef](Spec{
		Name: "ledger.answer", Summary: "Answer a person's Task, so that those after it go on",
		Kind: Command, Risk: Reversible, Cockpit: true, Example: `maia ledger answer 91be "ship it"`,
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
	Person  bool     `json:"person,omitzero" tool:"-" jsonschema:"put the prompt to a person, and start no agent"`
	Expires string   `json:"expires,omitzero" tool:"-" jsonschema:"how long that waits, as in 8h (default 72h)"`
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

func (in LedgerStartInput) validate() error { return in.Validate() }

// Default gives each Task what is asked of all: the agent if it names none, and the bounds besides its own.
func (p Plan) Default(all Assignment) {
	for i := range p.Tasks {
		task := &p.Tasks[i]
		if task.Person {
			continue
		} else if task.Agent+task.Executor+task.Connection == "" {
			task.Agent, task.Executor, task.Connection = all.Agent, all.Executor, all.Connection
			task.Model, task.Effort = cmp.Or(task.Model, all.Model), cmp.Or(task.Effort, all.Effort)
		}
		task.Placement = cmp.Or(task.Placement, all.Placement)
		task.ReadOnly, task.Aim = task.ReadOnly || all.ReadOnly, task.Under(all.Aim)
	}
}

// Validate checks each Task by itself.
func (p Plan) Validate() error {
	if len(p.Tasks) == 0 || len(p.Tasks) > MaxTasks {
		return Errorf(Invalid, "a plan has from 1 to %d Tasks, and this one has %d", MaxTasks, len(p.Tasks)).Next("list them in tasks")
	}
	for i, task := range p.Tasks {
		var problem error
		if task.Name == "" {
			return Errorf(Invalid, "Task %d has no name", i+1).Next("give each a name of its own")
		} else if retries := cmp.Or(task.Retries, new(0)); *retries < 0 || *retries > MaxRetries {
			problem = Errorf(Invalid, "retries is from 0 to %d", MaxRetries).Next("correct the value")
		} else if task.Person && task.Assignment != (Assignment{Prompt: task.Prompt}) || !task.Person && task.Expires != "" {
			problem = Errorf(Invalid, "a person's Task has no agent, and only it expires").Next("leave out what does not fit")
		}
		if err := cmp.Or(ValidateName(task.Name), task.validate(), problem, Patience{task.Expires}.validate()); err != nil {
			return AsError(err).Within("the Task %.64q", task.Name)
		}
	}
	return validateLine("title", p.Title)
}

// WorkState is where a Task or a Run stands. It is derived from the turns that were dispatched.
type WorkState string

// The states.
const (
	WorkWaiting   WorkState = "waiting"
	WorkBlocked   WorkState = "blocked" // a Task that it needs has failed or was cancelled
	WorkRunning   WorkState = "running"
	WorkAsking    WorkState = "asking" // it waits for a person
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
	Needs   []string  `json:"needs_person,omitzero" jsonschema:"Sessions or Tasks"`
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

// LedgerAnswerInput is the input of ledger.answer.
type LedgerAnswerInput struct {
	TaskRef
	Answer string `json:"answer,omitzero" cli:"text" jsonschema:"what the Tasks after it are told"`
	Refuse bool   `json:"refuse,omitzero" jsonschema:"fail the Task, so that those after it do not start"`
}

func (in LedgerAnswerInput) validate() error {
	if len(in.Answer) > MaxAskBytes {
		return Errorf(TooLarge, "an answer has at most 64 KiB").Next("say less")
	}
	return nil
}

// RunQuestion is a Task that waits for a person.
type RunQuestion struct {
	Run       string    `json:"run"`
	Title     string    `json:"title"`
	Task      string    `json:"task"`
	Question  string    `json:"question"`
	ExpiresAt time.Time `json:"expires_at"`
}
