package op

import "time"

// The operations on leases.
var (
	LeaseTake = declare[LeaseInput, Lease](Spec{
		Name: "lease.take", Summary: "Take an advisory lock or port, until it is released or the Session ends",
		Kind: Command, Risk: Reversible, Callers: sessions, Tool: "take_lease", Example: "maia lease take database --session 3fa8",
	})
	LeaseRelease = declare[LeaseInput, None](Spec{
		Name: "lease.release", Summary: "Give up a lease",
		Kind: Command, Risk: Reversible, Callers: sessions, Tool: "release_lease", Example: "maia lease release database --session 3fa8",
	})
	LeaseList = declare[Paging, Page[Lease]](Spec{
		Name: "lease.list", Summary: "List leases",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia lease list",
	})
)

// Lease is a name that one Session holds. A port is the whole Node's, and any other name its Project's.
type Lease struct {
	Name    string    `json:"name"`
	Session string    `json:"session"`
	Since   time.Time `json:"since"`
}

// LeaseInput is the input of lease.take and lease.release.
type LeaseInput struct {
	Name    string `json:"name" cli:"arg" jsonschema:"a lock's name, port:3000, or port for any"`
	Session string `json:"session,omitzero" tool:"-" jsonschema:"the holder"`
}
