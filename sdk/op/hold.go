package op

import (
	"cmp"
	"time"
)

// The operations on holds.
var (
	HoldAdd = declare[HoldAddInput, Hold](Spec{
		Name: "hold.add", Summary: "Refuse new work on a Project, a Connection or a Session, and pause what runs",
		Kind: Command, Risk: Reversible, Example: `maia hold add --project shop --reason "release freeze"`,
	})
	HoldRelease = declare[HoldTarget, Hold](Spec{
		Name: "hold.release", Summary: "End a hold, so that its work goes on",
		Kind: Command, Risk: Reversible, Example: "maia hold release --project shop",
	})
	HoldList = declare[Paging, Page[Hold]](Spec{
		Name: "hold.list", Summary: "List holds",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia hold list",
	})
)

// Hold stops the work of one exact Project, Connection or Session.
type Hold struct {
	Target string    `json:"target" jsonschema:"its ID"`
	Kind   string    `json:"kind" jsonschema:"project, connection or session"`
	Name   string    `json:"name" jsonschema:"the Project's or the Connection's name, or the start of the Session's ID"`
	Reason string    `json:"reason,omitzero"`
	Since  time.Time `json:"since"`
}

// HoldTarget names exactly one thing.
type HoldTarget struct {
	Project    string `json:"project,omitzero" jsonschema:"a Project's name or ID, or an absolute path"`
	Connection string `json:"connection,omitzero" jsonschema:"a Connection's name or ID"`
	Session    string `json:"session,omitzero" jsonschema:"a Session's ID or title"`
}

func (t HoldTarget) validate() error {
	if all := t.Project + t.Connection + t.Session; all == "" || all != cmp.Or(t.Project, t.Connection, t.Session) {
		return Errorf(Invalid, "a hold is on exactly one thing").Next("give one of --project, --connection and --session")
	}
	return nil
}

// HoldAddInput is the input of hold.add.
type HoldAddInput struct {
	HoldTarget
	Reason string `json:"reason,omitzero" jsonschema:"one line, which refusals repeat"`
}

func (in HoldAddInput) validate() error {
	return cmp.Or(in.HoldTarget.validate(), validateLine("reason", in.Reason))
}
