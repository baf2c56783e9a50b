package op

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// The operations on budgets and usage.
var (
	BudgetSet = declare[BudgetSetInput, Budget](Spec{
		Name: "budget.set", Summary: "Limit a Session with its descendants, or an Agent, a Project, a Connection or the Node for each day or month",
		Kind: Command, Risk: Reversible, Example: "maia budget set --project shop --per day --max-tokens 5000000",
	})
	BudgetRemove = declare[BudgetTarget, Budget](Spec{
		Name: "budget.remove", Summary: "Remove a budget",
		Kind: Command, Risk: Reversible, Example: "maia budget remove --project shop --per day",
	})
	BudgetList = declare[Paging, Page[Budget]](Spec{
		Name: "budget.list", Summary: "List budgets, newest first, with what is spent and reserved",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia budget list",
	})
	NodeUsage = declare[UsageInput, UsageReport](Spec{
		Name: "node.usage", Summary: "Report tokens, turns, time and money",
		Kind: Query, Risk: Read, Cockpit: true, Callers: coordinator, Example: "maia node usage --by model --by day",
	})
)

// Caps bound what is spent. One that is left out is no bound.
type Caps struct {
	MaxTurns  int64   `json:"max_turns,omitzero" tool:"-" jsonschema:"the most turns; a goal has 10 unless this is given"`
	MaxTokens int64   `json:"max_tokens,omitzero" tool:"-" jsonschema:"the most tokens, read and written"`
	MaxTime   string  `json:"max_time,omitzero" tool:"-" jsonschema:"the longest that turns run in all, as in 90s or 2h"`
	MaxCost   float64 `json:"max_cost,omitzero" tool:"-" jsonschema:"the most money, in US dollars"`
}

// Time is the parsed MaxTime, or zero for none.
func (l Caps) Time() time.Duration { return Patience{l.MaxTime}.Limit() }

func (l Caps) validate() error {
	if min(l.MaxTurns, l.MaxTokens) < 0 || max(l.MaxTurns, l.MaxTokens) > 1e15 || !(l.MaxCost >= 0 && l.MaxCost <= 1e9) {
		return Errorf(Invalid, "a limit is more than 0, and at most 10^15 turns or tokens, or 10^9 dollars").Next("correct the value")
	}
	return Patience{l.MaxTime}.validate()
}

// Period is how often a budget starts again, by the Node's local time.
type Period string

// The periods. A Session's budget has none.
const (
	Daily   Period = "day"
	Monthly Period = "month"
)

// Values implements Enum.
func (Period) Values() []string { return []string{"day", "month"} }

// Amount is a quantity of each thing that a budget counts.
type Amount struct {
	Tokens  int64   `json:"tokens,omitzero"`
	Turns   int64   `json:"turns,omitzero"`
	Seconds float64 `json:"seconds,omitzero"`
	Cost    float64 `json:"cost_usd,omitzero"`
}

// Budget is a limit, and how it stands.
type Budget struct {
	Scope    string    `json:"scope" jsonschema:"session, agent, project, connection or node"`
	Name     string    `json:"name,omitzero"`
	Per      Period    `json:"per,omitzero"`
	Limit    Amount    `json:"limit"`
	Spent    Amount    `json:"spent"`
	Reserved Amount    `json:"reserved" jsonschema:"for queued and running turns, and for those whose outcome or cost is unknown"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
}

// BudgetTarget names one budget. With none of the four names it is the Node's.
type BudgetTarget struct {
	HoldTarget
	Agent string `json:"agent,omitzero" jsonschema:"an Agent's name"`
	Per   Period `json:"per,omitzero" jsonschema:"when it starts again (default day; a Session's never does)"`
}

func (t BudgetTarget) validate() error {
	if t.Project+t.Connection+t.Session+t.Agent != cmp.Or(t.Project, t.Connection, t.Session, t.Agent) {
		return Errorf(Invalid, "a budget is for one thing").Next("give one of --session, --agent, --project and --connection, or none for the Node")
	} else if t.Session != "" && t.Per != "" {
		return Errorf(Invalid, "a Session's budget is for its whole life").Next("leave out --per")
	}
	return nil
}

// BudgetSetInput is the input of budget.set. A limit that it leaves out stays as it is.
type BudgetSetInput struct {
	BudgetTarget
	Caps
	Release bool `json:"release,omitzero" jsonschema:"free what is reserved for turns whose outcome or cost is unknown"`
}

func (in BudgetSetInput) validate() error {
	return cmp.Or(in.BudgetTarget.validate(), in.Caps.validate())
}

// UsageKeys are what a report can be broken down by.
func UsageKeys() []string { return []string{"project", "agent", "connection", "model", "day"} }

// UsageInput is the input of node.usage.
type UsageInput struct {
	By   []string `json:"by,omitzero" jsonschema:"project (the default), agent, connection, model or day; repeat it for more"`
	Days int      `json:"days,omitzero" jsonschema:"how many days, today included (default 30)"`
}

func (in UsageInput) validate() error {
	for _, key := range in.By {
		if !slices.Contains(UsageKeys(), strings.ToLower(key)) {
			return Errorf(Invalid, "usage is not kept by %.40q", key).Next("choose from: %s", strings.Join(UsageKeys(), ", "))
		}
	}
	if in.Days < 0 || in.Days > 36500 {
		return Errorf(Invalid, "days is from 1 to 36500").Next("correct the value")
	}
	return nil
}

// UsageRow is what was used under one set of keys.
type UsageRow struct {
	Project    string `json:"project,omitzero"`
	Agent      string `json:"agent,omitzero"`
	Connection string `json:"connection,omitzero"`
	Model      string `json:"model,omitzero" jsonschema:"absent for an agent's own default"`
	Day        string `json:"day,omitzero"`
	Usage
	Turns   int64   `json:"turns"`
	Seconds float64 `json:"seconds"`
}

// UsageReport is the result of node.usage.
type UsageReport struct {
	Since string     `json:"since" jsonschema:"the first day"`
	By    []string   `json:"by"`
	Items []UsageRow `json:"items"`
	Total UsageRow   `json:"total"`
}
