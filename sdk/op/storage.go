package op

// The operations on the space that Sessions take.
var (
	NodeDisk = declare[CollectInput, Storage](Spec{
		Name: "node.disk", Summary: "List worktrees, caches, snapshots and branches by size",
		Kind: Query, Risk: Read, Example: "maia node disk",
	})
	NodeCollect = declare[CollectInput, Collected](Spec{
		Name: "node.collect", Summary: "Save and remove now the worktrees that have gone unused",
		Kind: Effect, Risk: Consequential, Example: "maia node collect --all",
	})
)

// CollectInput is the input of node.disk and node.collect.
type CollectInput struct {
	All bool `json:"all,omitzero" jsonschema:"count as unused every Session that is at rest and not loaded, however recent"`
}

// StoredKind is what takes the space.
type StoredKind string

// The kinds.
const (
	StoredWorktree    StoredKind = "worktree"
	StoredCache       StoredKind = "cache"
	StoredSharedCache StoredKind = "shared_cache"
	StoredSnapshots   StoredKind = "snapshots"
	StoredBranches    StoredKind = "branches"
)

// Stored is one thing on the disk.
type Stored struct {
	Kind   StoredKind `json:"kind" jsonschema:"worktree or cache, of a Session; shared_cache, snapshots or branches, of a Project"`
	Owner  string     `json:"owner" jsonschema:"the ID of the Session or the Project"`
	Name   string     `json:"name" jsonschema:"the Session's branch, or the Project's folder"`
	Bytes  int64      `json:"bytes"`
	Unused bool       `json:"unused" jsonschema:"whether node.collect would remove it"`
}

// Storage is the result of node.disk.
type Storage struct {
	Largest     []Stored `json:"largest" jsonschema:"at most 100, the largest first"`
	Count       int      `json:"count"`
	Bytes       int64    `json:"bytes"`
	UnusedBytes int64    `json:"unused_bytes"`
}

// Collected is the result of node.collect.
type Collected struct {
	Removed []Kept   `json:"removed"`
	Left    []Detail `json:"left" jsonschema:"each Session that keeps its worktree after all, and why"`
}
