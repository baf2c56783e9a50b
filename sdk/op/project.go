package op

import "time"

// The operations on Projects.
var (
	ProjectAdd = declare[ProjectAddInput, Project](Spec{
		Name: "project.add", Summary: "Register a git repository as a Project",
		Kind: Command, Risk: Reversible, Example: "maia project add ~/src/shop",
	})
	ProjectInit = declare[ProjectInitInput, Project](Spec{
		Name: "project.init", Summary: "Propose a .maia/config.jsonc for the repository's toolchains, then write and admit it",
		Kind: Effect, Risk: Consequential, Example: "maia project init",
	})
	ProjectAdmit = declare[ProjectRef, Project](Spec{
		Name: "project.admit", Summary: "Admit the checkout's .maia/config.jsonc, by digest",
		Kind: Command, Risk: Consequential, Example: "maia project admit",
	})
	ProjectSync = declare[ProjectSyncInput, Page[Project]](Spec{
		Name: "project.sync", Summary: "Add and regroup Projects to match an inventory. It never removes one",
		Kind: Command, Risk: Consequential, Example: "maia project sync",
	})
	WorkspaceCreate = declare[WorkspaceName, Workspace](Spec{
		Name: "workspace.create", Summary: "Create a Workspace, to group Projects",
		Kind: Command, Risk: Reversible, Example: "maia workspace create clients",
	})
	WorkspaceList = declare[Paging, Page[Workspace]](Spec{
		Name: "workspace.list", Summary: "List Workspaces",
		Kind: Query, Risk: Read, Callers: coordinator, Example: "maia workspace list",
	})
	WorkspaceRemove = declare[WorkspaceName, Workspace](Spec{
		Name: "workspace.remove", Summary: "Remove a Workspace that has no Projects",
		Kind: Command, Risk: Reversible, Example: "maia workspace remove clients",
	})
	ProjectList = declare[ProjectListInput, Page[Project]](Spec{
		Name: "project.list", Summary: "List Projects",
		Kind: Query, Risk: Read, Cockpit: true, Callers: coordinator, Example: "maia project list",
	})
	ProjectShow = declare[ProjectRef, Project](Spec{
		Name: "project.show", Summary: "Show one Project",
		Kind: Query, Risk: Read, Callers: drivers, Example: "maia project show shop",
	})
)

// Project is a git repository that Sessions work on.
type Project struct {
	ID           string       `json:"id"`
	Name         string       `json:"name"`
	Path         string       `json:"path" jsonschema:"the main checkout"`
	GitDir       string       `json:"git_dir" jsonschema:"the git data that all its worktrees share"`
	Workspace    string       `json:"workspace" jsonschema:"the Workspace's name"`
	ConfigDigest string       `json:"config_digest,omitzero" jsonschema:"of the admitted configuration"`
	State        ProjectState `json:"state"`
	Guard        Guard        `json:"guard"`
	CreatedAt    time.Time    `json:"created_at"`
}

// ProjectAddInput is the input of project.add. Adding a repository again returns its Project.
type ProjectAddInput struct {
	Path      string `json:"path" cli:"folder-arg" jsonschema:"a folder in the repository, as an absolute path"`
	Name      string `json:"name,omitzero" jsonschema:"its name (default: the folder's)"`
	Workspace string `json:"workspace,omitzero" jsonschema:"the Workspace to put it in, or move it to"`
}

func (in ProjectAddInput) validate() error { return ValidateName(in.Name) }

// ProjectRef names one Project.
type ProjectRef struct {
	Project string `json:"project" cli:"folder-arg" jsonschema:"an ID, a name, or the absolute path of a folder in it"`
}

// ProjectInitInput is the input of project.init.
type ProjectInitInput struct {
	ProjectRef
	Surroundings
}

// ProjectListInput is the input of project.list.
type ProjectListInput struct {
	Workspace string `json:"workspace,omitzero" jsonschema:"only the Projects in this Workspace"`
	Archived  bool   `json:"archived,omitzero" jsonschema:"list the archived ones, and no others"`
	Paging
}

// ProjectSyncInput is the input of project.sync.
type ProjectSyncInput struct {
	Path string `json:"path,omitzero" cli:"arg" jsonschema:"the inventory, as an absolute path (default: projects.jsonc in the home)"`
}

// ConfigNotice tells a person that a Project's configuration wants a look.
type ConfigNotice string

// The notices.
const (
	ConfigUnadmitted ConfigNotice = "unadmitted"
	ConfigSuggested  ConfigNotice = "suggested"
)

// Workspace groups Projects.
type Workspace struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Projects int    `json:"projects"`
}

// WorkspaceName names one Workspace.
type WorkspaceName struct {
	Name string `json:"name" cli:"arg" jsonschema:"the Workspace's name"`
}

func (in WorkspaceName) validate() error { return ValidateName(in.Name) }
