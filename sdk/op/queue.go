package op

import "time"

// The operations on waiting work, and on whether a Project takes any.
var (
	NodeQueue = declare[Paging, Page[QueueEntry]](Spec{
		Name: "node.queue", Summary: "List the work that waits, with what for and since when",
		Kind: Query, Risk: Read, Cockpit: true, Callers: coordinator, Example: "maia node queue",
	})
	ProjectDrain = declare[ProjectRef, Project](Spec{
		Name: "project.drain", Summary: "Let a Project finish the work that it has, and refuse it more",
		Kind: Command, Risk: Reversible, Example: "maia project drain shop",
	})
	ProjectArchive = declare[ProjectRef, Project](Spec{
		Name: "project.archive", Summary: "Put away a Project that has no work. Nothing is deleted",
		Kind: Command, Risk: Reversible, Example: "maia project archive shop",
	})
	ProjectRestore = declare[ProjectRef, Project](Spec{
		Name: "project.restore", Summary: "Let a drained or archived Project take work again",
		Kind: Command, Risk: Reversible, Example: "maia project restore shop",
	})
	ProjectRelocate = declare[ProjectRelocateInput, Project](Spec{
		Name: "project.relocate", Summary: "Point a Project, with its Sessions, at its repository's new place",
		Kind: Command, Risk: Reversible, Example: "maia project relocate shop ~/work/shop",
	})
)

// ProjectState says whether a Project takes work.
type ProjectState string

// The states of a Project.
const (
	ProjectActive   ProjectState = "active"
	ProjectDraining ProjectState = "draining"
	ProjectArchived ProjectState = "archived"
)

// Values implements Enum.
func (ProjectState) Values() []string { return []string{"active", "draining", "archived"} }

// ProjectRelocateInput is the input of project.relocate.
type ProjectRelocateInput struct {
	Project string `json:"project" cli:"arg" jsonschema:"its name or ID"`
	Path    string `json:"path" cli:"folder-arg" jsonschema:"a folder in the repository, as an absolute path"`
}

// QueueEntry is the next thing that one Session waits to do.
type QueueEntry struct {
	Session  string    `json:"session"`
	Title    string    `json:"title"`
	Project  string    `json:"project"`
	Work     string    `json:"work" jsonschema:"turn, check or merge"`
	Class    string    `json:"class,omitzero" jsonschema:"a turn's: recovery, person, routine or child"`
	Turns    int       `json:"turns,omitzero" jsonschema:"how many of the Session's wait"`
	WaitsFor string    `json:"waits_for"`
	Since    time.Time `json:"since"`
}
