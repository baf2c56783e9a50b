package op

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// RoutineFormat names the form of a Routine's file.
const RoutineFormat = "maia.routine.v1"

// CatchUp says which of the ticks that came while the Node was down are fired.
type CatchUp string

// The policies.
const (
	CatchUpNone   CatchUp = "none"
	CatchUpLatest CatchUp = "latest-only"
	CatchUpAll    CatchUp = "all"
)

// Values implements Enum.
func (CatchUp) Values() []string { return []string{"none", "latest-only", "all"} }

// Overlap says what a tick does while an earlier one is open.
type Overlap string

// The policies.
const (
	OverlapSkip  Overlap = "skip"
	OverlapQueue Overlap = "queue"
	OverlapAllow Overlap = "allow"
)

// Values implements Enum.
func (Overlap) Values() []string { return []string{"skip", "queue", "allow"} }

// RoutineDefinition is a trigger, perhaps a gate, and one prompt or several steps. With no trigger it is run by hand.
type RoutineDefinition struct {
	Cron     string  `json:"cron,omitzero" jsonschema:"five fields, or @daily and its kin"`
	Timezone string  `json:"timezone,omitzero" jsonschema:"an IANA zone (default: the Node's)"`
	CatchUp  CatchUp `json:"catch_up,omitzero" jsonschema:"which missed ticks fire (default latest-only)"`
	Jitter   string  `json:"jitter,omitzero" jsonschema:"the most that a tick is put off by, up to 1h"`
	Source   string  `json:"source,omitzero" jsonschema:"the source of the events that start it"`
	Event    string  `json:"event,omitzero" jsonschema:"their type"`
	When     string  `json:"when,omitzero" jsonschema:"an expression that an event must satisfy, as in data.branch == 'main'"`
	Overlap  Overlap `json:"overlap,omitzero" jsonschema:"while an earlier tick is open (default skip, and allow for events)"`
	MaxOpen  int     `json:"max_open,omitzero" jsonschema:"ticks that wait or run at once (default 16)"`
	MaxChain int     `json:"max_chain,omitzero" jsonschema:"events in a row that its own Runs may have caused, before it waits for a person (default 24)"`

	Gate        string `json:"gate,omitzero" jsonschema:"a gate extension that decides whether a tick fires"`
	GateCommand string `json:"gate_command,omitzero" jsonschema:"a shell command that fires a tick by printing something"`

	Prompt     string `json:"prompt,omitzero" cli:"text" jsonschema:"what to do, for a Routine of one step"`
	Agent      string `json:"agent,omitzero" jsonschema:"the Agent, for each step that names no agent of its own"`
	Executor   string `json:"executor,omitzero" jsonschema:"likewise the executor"`
	Connection string `json:"connection,omitzero" jsonschema:"likewise the account"`
	Model      string `json:"model,omitzero" jsonschema:"likewise the model"`
	ReadOnly   bool   `json:"read_only,omitzero" jsonschema:"let no step change its worktree"`
	Aim
	Steps []PlannedTask `json:"steps,omitzero" jsonschema:"several steps, as the Tasks of a plan"`
	Base  string        `json:"base,omitzero" jsonschema:"the branch to start from (default: the one that is checked out then)"`
}

// Validate checks all that needs no Node.
func (d RoutineDefinition) Validate() error {
	refuse := func(cause, next string) error { return Errorf(Invalid, "%s", cause).Next("%s", next) }
	switch {
	case d.Cron != "" && d.Source != "":
		return refuse("a Routine has one trigger", "give cron or source; to switch, revise it with --unset for the old one's fields")
	case d.Cron == "" && d.Timezone+d.Jitter+string(d.CatchUp) != "":
		return refuse("timezone, catch_up and jitter go with a schedule", "add cron, or leave them out")
	case (d.Source == "") != (d.Event == "") || d.Source == "" && d.When != "":
		return refuse("an event trigger has a source and an event type", "give both; see `maia source list`")
	case d.Gate != "" && d.GateCommand != "":
		return refuse("a Routine has one gate", "give gate or gate_command")
	case (d.Prompt == "") == (len(d.Steps) == 0):
		return refuse("a Routine has either a prompt or steps", "put a prompt after --, or write the steps in a file")
	case len(d.Steps) > MaxSteps || d.MaxOpen > MaxPageSize || min(d.MaxOpen, d.MaxChain) < 0:
		return Errorf(TooLarge, "a Routine has at most %d steps and %d open ticks", MaxSteps, MaxPageSize).Next("use fewer")
	case Patience{d.Jitter}.Limit() > time.Hour:
		return refuse("jitter is at most 1h", "give less")
	}
	return cmp.Or(ValidateFields(d), Patience{d.Jitter}.validate(), ValidateCheck(d.GateCommand), d.validate(), d.Plan("step").Validate())
}

// Plan returns its steps. A lone prompt is a step with this name.
func (d RoutineDefinition) Plan(name string) Plan {
	plan := Plan{Title: name, Base: d.Base, Tasks: slices.Clone(d.Steps)}
	if d.Prompt != "" {
		plan.Tasks = []PlannedTask{{Name: name, Prompt: d.Prompt}}
	}
	plan.Default(Assignment{Agent: d.Agent, Executor: d.Executor, Connection: d.Connection, Model: d.Model, ReadOnly: d.ReadOnly, Aim: d.Aim})
	for i := range plan.Tasks {
		plan.Tasks[i].Retries = cmp.Or(plan.Tasks[i].Retries, new(0)) // the next tick is the usual retry
	}
	return plan
}

// Trigger words what starts it.
func (d RoutineDefinition) Trigger() string {
	switch {
	case d.Cron != "":
		return strings.Join(strings.Fields(d.Cron+" "+d.Timezone), " ")
	case d.Source != "":
		return strings.TrimSuffix(d.Event+" from "+d.Source+" when "+d.When, " when ")
	}
	return "by hand"
}
