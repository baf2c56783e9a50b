package op

import "strconv"

// ProjectGuard changes what bounds a Project's agents.
var ProjectGuard = declare[ProjectGuardInput, Project](Spec{
	Name: "project.guard", Summary: "Show or change the limits on a Project's swarms, and what the coordinator may do",
	Kind: Command, Risk: Consequential, Example: "maia project guard --max-children 16 --coordinator merge",
})

// Reach is how far a Project's Sessions see and message.
type Reach string

// The reaches. Two Projects of a Workspace reach each other only when both say so.
const (
	ProjectReach   Reach = "project"
	WorkspaceReach Reach = "workspace"
)

// Values implements Enum.
func (Reach) Values() []string { return []string{"project", "workspace"} }

// Grant is what the coordinator may do with no person.
type Grant string

// The grants.
const (
	NoGrant     Grant = "none"
	AnswerGrant Grant = "answer"
	MergeGrant  Grant = "merge"
	BothGrants  Grant = "both"
)

// Values implements Enum.
func (Grant) Values() []string { return []string{"none", "answer", "merge", "both"} }

// Guard bounds what a Project's agents start and send. Each limit is checked in the transaction that would pass it.
type Guard struct {
	MaxDepth          int           `json:"max_depth"`
	MaxChildren       int           `json:"max_children"`
	MaxDescendants    int           `json:"max_descendants"`
	StartsPerMinute   int           `json:"starts_per_minute"`
	MessagesPerMinute int           `json:"messages_per_minute"`
	WakesPerMinute    int           `json:"wakes_per_minute"`
	MaxHops           int           `json:"max_hops"`
	Weight            int           `json:"weight"`
	Reach             Reach         `json:"reach"`
	Coordinator       Grant         `json:"coordinator"`
	Routines          RoutineAccess `json:"routines"`
	Placement         string        `json:"placement"`
	Revision          int64         `json:"revision"`
}

// Details lists its settings, by the names of their flags.
func (g Guard) Details() []Detail {
	return []Detail{
		{"max-depth", strconv.Itoa(g.MaxDepth)}, {"max-children", strconv.Itoa(g.MaxChildren)}, {"max-descendants", strconv.Itoa(g.MaxDescendants)},
		{"starts-per-minute", strconv.Itoa(g.StartsPerMinute)}, {"messages-per-minute", strconv.Itoa(g.MessagesPerMinute)},
		{"wakes-per-minute", strconv.Itoa(g.WakesPerMinute)}, {"max-hops", strconv.Itoa(g.MaxHops)},
		{"weight", strconv.Itoa(g.Weight)}, {"reach", string(g.Reach)}, {"coordinator", string(g.Coordinator)}, {"routines", string(g.Routines)},
		{"placement", g.Placement},
	}
}

// GuardChanges has the fields of a Guard. What it leaves out stays as it is.
type GuardChanges struct {
	MaxDepth          *int          `json:"max_depth,omitzero" jsonschema:"generations of children (default 1)"`
	MaxChildren       *int          `json:"max_children,omitzero" jsonschema:"one parent's children that work at once (default 8)"`
	MaxDescendants    *int          `json:"max_descendants,omitzero" jsonschema:"Sessions that a tree starts between two prompts from outside it (default 64)"`
	StartsPerMinute   *int          `json:"starts_per_minute,omitzero" jsonschema:"for each caller but the operator (default 30)"`
	MessagesPerMinute *int          `json:"messages_per_minute,omitzero" jsonschema:"messages and prompts from one Session (default 60)"`
	WakesPerMinute    *int          `json:"wakes_per_minute,omitzero" jsonschema:"turns that mail starts in one Session (default 20)"`
	MaxHops           *int          `json:"max_hops,omitzero" jsonschema:"messages in a chain with no person in it (default 24)"`
	Weight            *int          `json:"weight,omitzero" jsonschema:"its share of the slots when Projects compete, from 1 to 16 (default 1)"`
	Reach             Reach         `json:"reach,omitzero" jsonschema:"whom its Sessions see and message (default project)"`
	Coordinator       Grant         `json:"coordinator,omitzero" jsonschema:"what the coordinator may do by itself (default none)"`
	Routines          RoutineAccess `json:"routines,omitzero" jsonschema:"what agents may do with Routines (default propose)"`
	Placement         string        `json:"placement,omitzero" jsonschema:"where its new Sessions run: local, or a placement extension (default local)"`
}

// ProjectGuardInput is the input of project.guard.
type ProjectGuardInput struct {
	ProjectRef
	GuardChanges
}

func (in ProjectGuardInput) validate() error {
	if in.Weight != nil && (*in.Weight < 1 || *in.Weight > MaxWeight) {
		return Errorf(Invalid, "a weight is from 1 to %d", MaxWeight).Next("correct the value")
	}
	for _, limit := range []*int{in.MaxDepth, in.MaxChildren, in.MaxDescendants, in.StartsPerMinute, in.MessagesPerMinute, in.WakesPerMinute, in.MaxHops} {
		if limit != nil && (*limit < 0 || *limit > 1_000_000) {
			return Errorf(Invalid, "each limit is from 0 to 1000000, and 0 allows none").Next("correct the value")
		}
	}
	return nil
}
