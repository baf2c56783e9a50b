// Package project keeps the git repositories that Sessions work on.
package project

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const row = `
	SELECT id, name, path, git_dir, (SELECT name FROM workspaces w WHERE w.id = workspace), config_digest, state, guard, created_at FROM projects `

func columns(p *op.Project) store.Columns {
	p.Guard = defaultGuard()
	return store.Columns{&p.ID, &p.Name, &p.Path, &p.GitDir, &p.Workspace, &p.ConfigDigest, &p.State, store.JSON(&p.Guard), store.Time(&p.CreatedAt)}
}

var (
	insert       = store.SQL(`INSERT INTO projects (id, name, path, git_dir, workspace, created_at) VALUES (?, ?, ?, ?, ?, ?)`)
	update       = store.SQL(`UPDATE projects SET path = ?, git_dir = ?, workspace = ? WHERE id = ?`)
	setConfig    = store.SQL(`UPDATE projects SET config = ?, config_digest = ? WHERE id = ?`)
	selectConfig = store.Scalar[string](`SELECT config FROM projects WHERE id = ?`)
	listIn       = store.Select(row+`WHERE name > ? AND workspace = ? AND (state = 'archived') = ? ORDER BY name LIMIT ?`, columns)
	byID         = store.Select(row+`WHERE id = ?`, columns)
	byName       = store.Select(row+`WHERE name = ?`, columns)
	byPath       = store.Select(row+`WHERE path = ?`, columns)
	byGitDir     = store.Select(row+`WHERE git_dir = ?`, columns)
	byIDRange    = store.Select(row+`WHERE id >= ? AND id < ? LIMIT 2`, columns)
	listAfter    = store.Select(row+`WHERE name > ? AND (state = 'archived') = ? ORDER BY name LIMIT ?`, columns)
)

// Register serves the operations that need no I/O.
func Register(r *registry.Registry) {
	r.Query(op.ProjectList, list)
	r.Query(op.WorkspaceList, listWorkspaces)
	r.Command(op.WorkspaceRemove, removeWorkspace)
	r.Command(op.WorkspaceCreate, func(c *journal.Change, _ admission.Principal, in op.WorkspaceName) (op.Workspace, error) {
		return EnsureWorkspace(c, in.Name), nil
	})
}

// Open returns the Projects that are not archived.
func Open(tx *store.Tx) []op.Project { return listAfter.All(tx, "", false, -1) }

func list(tx *store.Tx, _ admission.Principal, in op.ProjectListInput) (page op.Page[op.Project], err error) {
	var rows []op.Project
	if in.Workspace == "" {
		rows = listAfter.All(tx, in.Cursor, in.Archived, store.Fetch(in.Paging))
	} else if workspace, err := ResolveWorkspace(tx, in.Workspace); err != nil {
		return page, err
	} else {
		rows = listIn.All(tx, in.Cursor, workspace.ID, in.Archived, store.Fetch(in.Paging))
	}
	return store.PageOf(in.Paging, rows, func(p op.Project) (op.Project, string) { return p, p.Name }), nil
}

// At returns the Project of a repository, if it is registered.
func At(tx *store.Tx, path, gitDir string) (op.Project, bool) {
	if known, found := byPath.Find(tx, path); found {
		return known, true
	}
	return byGitDir.Find(tx, gitDir)
}

// Add returns the Project of the wanted repository, registering it if it is new. The name and the Workspace are
// optional. An ID says that this is that Project's repository, in a new place.
func Add(c *journal.Change, wanted op.Project) (op.Project, error) {
	known, found := At(c.Tx, wanted.Path, wanted.GitDir)
	if !found && wanted.ID != "" {
		known, found = byID.Find(c.Tx, wanted.ID)
	}
	workspace, err := ResolveWorkspace(c.Tx, cmp.Or(wanted.Workspace, known.Workspace, defaultWorkspace))
	if err != nil {
		return known, err
	}
	if found {
		if wanted.Name != "" && wanted.Name != known.Name {
			return known, op.Errorf(op.Conflict, "%s is already the Project %q", known.Path, known.Name).Next("use it by that name")
		}
		c.About(known.ID)
		if known.Path != wanted.Path || known.GitDir != wanted.GitDir || known.Workspace != workspace.Name {
			update.Exec(c.Tx, wanted.Path, wanted.GitDir, workspace.ID, known.ID)
			c.Emit("project.moved", known.ID, workspace.ID)
		}
		return byPath.One(c.Tx, wanted.Path), nil
	}

	id, stem := store.NewID("project"), cmp.Or(wanted.Name, filepath.Base(wanted.Path))
	name := stem
	for n := 2; byName.One(c.Tx, name).ID != ""; n++ {
		if wanted.Name != "" {
			return known, op.Errorf(op.Conflict, "another Project is called %q", name).Next("choose another name")
		}
		name = stem + "-" + strconv.Itoa(n)
	}
	insert.Exec(c.Tx, id, name, wanted.Path, wanted.GitDir, workspace.ID, c.Now.UnixMilli())
	c.Emit("project.added", id, workspace.ID)
	return byPath.One(c.Tx, wanted.Path), nil
}

// Admit makes a text the Project's configuration. Core keeps it unread.
func Admit(c *journal.Change, p op.Project, text, digest string) op.Project {
	setConfig.Exec(c.Tx, text, digest, p.ID)
	c.Emit("project.admitted", p.ID, digest)
	p.ConfigDigest = digest
	return p
}

// Config returns the text that was last admitted, or none.
func Config(tx *store.Tx, id string) string { return selectConfig.One(tx, id) }

// Resolve finds a Project by its name, the start of its ID, or the path of its main checkout.
func Resolve(tx *store.Tx, caller admission.Principal, ref string) (op.Project, error) {
	var matches []op.Project
	if ref == "" {
		return op.Project{}, op.Errorf(op.NotFound, "no Project is named").Next("give --project, with one of `maia project list`")
	} else if filepath.IsAbs(ref) {
		matches = byPath.All(tx, ref)
	} else if matches = byName.All(tx, ref); matches == nil {
		from, below := store.IDRange("project", ref)
		matches = byIDRange.All(tx, from, below)
	}
	matches = slices.DeleteFunc(matches, func(p op.Project) bool { return !caller.Reaches(p.ID) })
	return store.Only(matches, "Project", ref, "maia project list")
}
