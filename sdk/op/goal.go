package op

import (
	"cmp"
	"strings"
)

// The operations on goals.
var (
	GoalSet = declare[GoalSetInput, Accepted](Spec{
		Name: "goal.set", Summary: "Have a Session work until a check passes, or take up its goal again with a fresh count of turns",
		Kind: Command, Risk: Reversible, Example: `maia goal set 3fa8 --check "go test ./..."`,
	})
	GoalPause = declare[SessionTarget, Accepted](Spec{
		Name: "goal.pause", Summary: "Pause a Session's goal, and take it out of the merge queue. A running turn goes on",
		Kind: Command, Risk: Reversible, Example: "maia goal pause 3fa8",
	})
	GoalRead = declare[None, Objective](Spec{
		Name: "goal.read", Summary: "Read the check that your work must pass",
		Kind: Query, Risk: Read, Callers: sessions, OnlyCallers: true, Tool: "read_goal", Example: "{}",
	})
)

// Aim is what a Session is to reach, and with how much.
type Aim struct {
	Check string `json:"check,omitzero" jsonschema:"a shell command; the agent goes on until it passes"`
	Caps
}

func (a Aim) validate() error { return cmp.Or(ValidateCheck(a.Check), a.Caps.validate()) }

// ValidateCheck refuses a command that no shell could be given, or that is blank and so could not fail.
func ValidateCheck(check string) error {
	if len(check) > MaxCheckBytes || strings.ContainsRune(check, 0) || check != "" && strings.TrimSpace(check) == "" {
		return Errorf(Invalid, "a check is a shell command of at most 4 KiB").Next("put a longer one in a script in the repository")
	}
	return nil
}

// Under returns an Aim that satisfies both: each check, and the lower of each limit.
func (a Aim) Under(other Aim) Aim {
	if a.Check != "" && other.Check != "" && a.Check != other.Check {
		a.Check = "(" + other.Check + "\n) && (" + a.Check + "\n)"
	}
	if a.MaxTime == "" || other.MaxTime != "" && other.Time() < a.Time() {
		a.MaxTime = other.MaxTime
	}
	a.Check, a.MaxTurns = cmp.Or(a.Check, other.Check), lowerLimit(a.MaxTurns, other.MaxTurns)
	a.MaxTokens, a.MaxCost = lowerLimit(a.MaxTokens, other.MaxTokens), lowerLimit(a.MaxCost, other.MaxCost)
	return a
}

func lowerLimit[N int64 | float64](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// GoalState is where a goal stands.
type GoalState string

// The states of a goal. All but the first last until a person sets it again.
const (
	GoalActive  GoalState = "active"
	GoalMet     GoalState = "met"
	GoalLimited GoalState = "budget_limited"
	GoalPaused  GoalState = "paused"
)

// Values implements Enum.
func (GoalState) Values() []string { return []string{"active", "met", "budget_limited", "paused"} }

// Goal is a check that a Session works towards. Only the Node's own run of it counts.
type Goal struct {
	Check    string    `json:"check,omitzero" jsonschema:"absent when a completed turn is enough"`
	State    GoalState `json:"state"`
	Reason   string    `json:"reason,omitzero" jsonschema:"why it ended without being met"`
	Turns    int64     `json:"turns"`
	MaxTurns int64     `json:"max_turns"`
	Merge    bool      `json:"merge,omitzero" jsonschema:"whether the work is merged once it is met"`
}

// Objective is a Goal as its own model reads it.
type Objective struct {
	Check     string `json:"check,omitzero" jsonschema:"absent when you have no goal"`
	TurnsLeft int64  `json:"turns_left,omitzero"`
}

// CheckRun is one run of a check.
type CheckRun struct {
	Command  string `json:"command"`
	ExitCode *int   `json:"exit_code,omitzero" jsonschema:"absent when it did not end by itself"`
	Output   string `json:"output" jsonschema:"its start and its end"`
}

// Passed reports whether it exited 0.
func (r CheckRun) Passed() bool { return r.ExitCode != nil && *r.ExitCode == 0 }

// Item is the run as a timeline shows it.
func (r CheckRun) Item() Item {
	return Item{ID: "check", Kind: CommandItem, Command: r.Command, ExitCode: r.ExitCode, Text: r.Output, Failed: !r.Passed()}
}

// GoalSetInput is the input of goal.set. What it leaves out stays as it is.
type GoalSetInput struct {
	SessionTarget
	Prompt string `json:"prompt,omitzero" cli:"text" jsonschema:"what to do first (default: the check runs first)"`
	Aim
	Merging
	Surroundings
}

func (in GoalSetInput) validate() error {
	return cmp.Or(in.Aim.validate(), validateOptionalPrompt(in.Prompt))
}

// Merging asks for work to land once it has succeeded.
type Merging struct {
	Merge bool `json:"merge,omitzero" jsonschema:"put the work in the merge queue once it has succeeded"`
}

// LandingState is where a Session stands in the merge queue.
type LandingState string

// The states of a landing.
const (
	LandingQueued  LandingState = "queued"
	LandingFixing  LandingState = "fixing" // its agent has it back
	LandingDone    LandingState = "landed"
	LandingBlocked LandingState = "needs_person"
)

// Values implements Enum.
func (LandingState) Values() []string { return []string{"queued", "fixing", "landed", "needs_person"} }

// Landing is a Session's entry in the merge queue.
type Landing struct {
	Into    string       `json:"into"`
	State   LandingState `json:"state"`
	Reason  string       `json:"reason,omitzero" jsonschema:"why it went back to its agent, or to a person"`
	Returns int          `json:"returns" jsonschema:"how often it went back to its agent"`
	Commit  string       `json:"commit,omitzero" jsonschema:"absent when the branch had all of the work already"`
}

// Shortfall says why a Session's goal is not met or its work has not landed. It is nil when neither is so.
func Shortfall(session string, goal *Goal, landing *Landing) *Error {
	switch short := ShortID(session); {
	case landing != nil && landing.State != LandingDone:
		return Errorf(Failed, "the work of Session %s has not landed on %s: %s", short, landing.Into, cmp.Or(landing.Reason, "it is in the queue")).
			Next("read `maia session show %s`, and then run `maia session merge %[1]s`", short).About(session)
	case landing == nil && goal != nil && goal.State != GoalMet:
		return Errorf(Failed, "the goal of Session %s is %s", short, strings.TrimSuffix(string(goal.State)+": "+goal.Reason, ": ")).
			Next("read `maia session show %s`, and go on with `maia goal set %[1]s`", short).About(session)
	}
	return nil
}
