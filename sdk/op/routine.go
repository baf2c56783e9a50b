package op

import "time"

// The operations on Routines. What an agent may do with them is up to its Project's guard.
var (
	RoutineCreate = declare[RoutineInput, RoutineSummary](Spec{
		Name: "routine.create", Summary: "Define work that a schedule or an event starts",
		Kind: Command, Risk: Consequential, Example: `maia routine create triage --cron '0 8 * * 1-5' --timezone Europe/Paris "triage the new issues"`,
	})
	RoutineRevise = declare[RoutineReviseInput, RoutineSummary](Spec{
		Name: "routine.revise", Summary: "Make a Routine's next revision, which also enables it",
		Kind: Command, Risk: Consequential, Example: "maia routine revise triage --cron @daily",
	})
	RoutineAdmit = declare[RoutineAdmitInput, Page[RoutineSummary]](Spec{
		Name: "routine.admit", Summary: "Admit the Routines in .maia/routines, and those that agents have proposed",
		Kind: Command, Risk: Consequential, Example: "maia routine admit",
	})
	RoutinePropose = declare[RoutineProposal, Proposed](Spec{
		Name: "routine.propose", Summary: "Propose a scheduled prompt",
		Kind: Command, Risk: Reversible, Callers: agents, OnlyCallers: true, Tool: "propose_routine", Example: `{"name":"triage","cron":"@daily","prompt":"triage"}`,
	})
	RoutineList = declare[RoutineListInput, Page[RoutineSummary]](Spec{
		Name: "routine.list", Summary: "List Routines",
		Kind: Query, Risk: Read, Cockpit: true, Callers: agents, Tool: "list_routines", Example: "maia routine list",
	})
	RoutineShow = declare[RoutineRef, Routine](Spec{
		Name: "routine.show", Summary: "Show a Routine, with its next firings",
		Kind: Query, Risk: Read, Cockpit: true, Callers: agents, Example: "maia routine show triage",
	})
	RoutineFires = declare[RoutineFiresInput, Page[Fire]](Spec{
		Name: "routine.fires", Summary: "List what came of each of a Routine's ticks, newest first",
		Kind: Query, Risk: Read, Cockpit: true, Callers: agents, Example: "maia routine fires triage",
	})
	RoutineRun = declare[RoutineRef, Fire](Spec{
		Name: "routine.run", Summary: "Fire a Routine now, through its gate",
		Kind: Command, Risk: Reversible, Cockpit: true, Callers: agents, Example: "maia routine run triage",
	})
	RoutineAwait = declare[FireRef, Fire](Spec{
		Name: "routine.await", Summary: "Wait until a tick has its Run, or has ended without one",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia routine await 12",
	})
	RoutinePause = declare[RoutineRef, RoutineSummary](Spec{
		Name: "routine.pause", Summary: "Skip a Routine's ticks until it is resumed. Its Runs go on",
		Kind: Command, Risk: Reversible, Cockpit: true, Callers: agents, Example: "maia routine pause triage",
	})
	RoutineResume = declare[RoutineRef, RoutineSummary](Spec{
		Name: "routine.resume", Summary: "Let a paused or looping Routine fire again",
		Kind: Command, Risk: Reversible, Cockpit: true, Callers: agents, Example: "maia routine resume triage",
	})
	RoutineReject = declare[RoutineRef, RoutineSummary](Spec{
		Name: "routine.reject", Summary: "Drop what an agent has proposed for a Routine",
		Kind: Command, Risk: Reversible, Example: "maia routine reject triage",
	})
	RoutineDisable = declare[RoutineRef, RoutineSummary](Spec{
		Name: "routine.disable", Summary: "Turn a Routine off until it is revised",
		Kind: Command, Risk: Reversible, Example: "maia routine disable triage",
	})
)

// RoutineState says whether a Routine fires.
type RoutineState string

// The states of a Routine.
const (
	RoutineActive   RoutineState = "active"
	RoutinePaused   RoutineState = "paused"
	RoutineLooping  RoutineState = "looping" // its ticks wait for a person
	RoutineDisabled RoutineState = "disabled"
	RoutineProposed RoutineState = "proposed"
)

// RoutineAccess is what a Project's agents may do with its Routines.
type RoutineAccess string

// Each includes those before it.
const (
	ReadRoutines    RoutineAccess = "read"
	ProposeRoutines RoutineAccess = "propose"
	ManageRoutines  RoutineAccess = "manage"
)

// Values implements Enum.
func (RoutineAccess) Values() []string { return []string{"read", "propose", "manage"} }

// RoutineSummary is a Routine in a list.
type RoutineSummary struct {
	ID       string       `json:"id" tool:"-"`
	Name     string       `json:"name"`
	Project  string       `json:"project" tool:"-"`
	State    RoutineState `json:"state"`
	Trigger  string       `json:"trigger"`
	Next     time.Time    `json:"next,omitzero" tool:"-"`
	Revision int64        `json:"revision" tool:"-"`
	Proposed bool         `json:"proposed,omitzero" tool:"-" jsonschema:"a definition waits to be admitted"`
}

// Routine is one in full.
type Routine struct {
	RoutineSummary
	Definition RoutineDefinition  `json:"definition"`
	Upcoming   []time.Time        `json:"upcoming,omitzero"`
	Proposal   *RoutineDefinition `json:"proposal,omitzero" jsonschema:"the change that waits to be admitted"`
}

// RoutineRef names one Routine.
type RoutineRef struct {
	Routine string `json:"routine" cli:"arg" jsonschema:"its name or ID"`
	InProject
}

// RoutineListInput is the input of routine.list.
type RoutineListInput struct {
	Project   string `json:"project,omitzero" tool:"-" jsonschema:"only this Project's"`
	Attention bool   `json:"attention,omitzero" tool:"-" jsonschema:"only those that are proposed or looping"`
	Paging
}

// RoutineInput is the input of routine.create.
type RoutineInput struct {
	Name string `json:"name" cli:"arg" jsonschema:"what it is called"`
	InProject
	RoutineDefinition
	Surroundings
}

func (in RoutineInput) validate() error { return ValidateName(in.Name) }

// RoutineReviseInput is the input of routine.revise. What it leaves out stays as it is.
type RoutineReviseInput struct {
	RoutineInput
	Unset   []string `json:"unset,omitzero" jsonschema:"a field to put back to its default"`
	Replace bool     `json:"replace,omitzero" jsonschema:"drop every field that is not given"`
}

// RoutineAdmitInput is the input of routine.admit.
type RoutineAdmitInput struct {
	Name string `json:"name,omitzero" cli:"arg" jsonschema:"only this one"`
	InProject
	Surroundings
}

// RoutineProposal is the input of routine.propose.
type RoutineProposal struct {
	InProject
	Name     string `json:"name"`
	Cron     string `json:"cron"`
	Timezone string `json:"timezone,omitzero"`
	Prompt   string `json:"prompt"`
}

func (in RoutineProposal) validate() error { return ValidateName(in.Name) }

// Proposed is the result of routine.propose.
type Proposed struct {
	// Active is false until a person admits it.
	Active bool `json:"active"`
}

// FireState is what came of a tick.
type FireState string

// The states of a tick. One that has a Run ends as that does.
const (
	FirePending   FireState = "pending"
	FireRunning   FireState = "running"
	FireDone      FireState = "done"
	FireFailed    FireState = "failed"
	FireCancelled FireState = "cancelled"
	FireSkipped   FireState = "skipped"
	FireBlocked   FireState = "blocked" // too many were open
	FireMissed    FireState = "missed"  // the Node was down
	FireEmpty     FireState = "empty"   // the gate found nothing to do
)

// Values implements Enum.
func (FireState) Values() []string {
	return []string{"pending", "running", "done", "failed", "cancelled", "skipped", "blocked", "missed", "empty"}
}

// Fire is one tick, or several that were missed together or found nothing in one hour.
type Fire struct {
	Tick     int64       `json:"tick"`
	Trigger  TriggerKind `json:"trigger"`
	At       time.Time   `json:"at" jsonschema:"its scheduled time, or when its event came"`
	Event    int64       `json:"event,omitzero" jsonschema:"the number of its event"`
	Revision int64       `json:"revision"`
	State    FireState   `json:"state"`
	Reason   string      `json:"reason,omitzero"`
	Count    int         `json:"count"`
	Run      string      `json:"run,omitzero"`
}

// FireRef names one tick.
type FireRef struct {
	Tick int64 `json:"tick" cli:"arg" jsonschema:"its number"`
}

// RoutineFiresInput is the input of routine.fires.
type RoutineFiresInput struct {
	RoutineRef
	Paging
}
