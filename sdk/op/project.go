package op

import "time"

// The operations on Projects.
var (
	ProjectAdd = declare[ProjectAddInput, Project](Spec{
		Name: "project.add", Summary: "Register a git repository as a Project",
		Kind: Command, Risk: Reversible, Example: "maia project add ~/src/shop",
	})
	ProjectList = declare[Paging, Page[Project]](Spec{
		Name: "project.list", Summary: "List Projects",
		Kind: Query, Risk: Read, Callers: coordinator, Tool: "list_projects", Example: "maia project list",
	})
	ProjectShow = declare[ProjectRef, Project](Spec{
		Name: "project.show", Summary: "Show one Project",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia project show shop",
	})
)

// Project is a git repository that Sessions work on.
type Project struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Path      string    `json:"path" jsonschema:"the main checkout"`
	GitDir    string    `json:"git_dir" jsonschema:"the git data that all its worktrees share"`
	CreatedAt time.Time `json:"created_at"`
}

// ProjectAddInput is the input of project.add. Adding a repository again returns its Project.
type ProjectAddInput struct {
	Path string `json:"path" cli:"folder-arg" jsonschema:"a folder in the repository, as an absolute path"`
	Name string `json:"name,omitzero" jsonschema:"its name (default: the folder's)"`
}

func (in ProjectAddInput) validate() error { return validateName(in.Name) }

// ProjectRef names one Project.
type ProjectRef struct {
	Project string `json:"project" cli:"folder-arg" jsonschema:"an ID, a name, or the absolute path of a folder in it"`
}
