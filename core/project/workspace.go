package project

import (
	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// defaultWorkspace always exists, so that a single user sets up nothing.
const defaultWorkspace = "default"

const workspaceRow = `SELECT id, name, (SELECT count(*) FROM projects WHERE workspace = w.id) FROM workspaces w `

func workspaceColumns(w *op.Workspace) store.Columns {
	return store.Columns{&w.ID, &w.Name, &w.Projects}
}

var (
	insertWorkspace = store.SQL(`INSERT INTO workspaces (id, name) VALUES (?, ?)`)
	deleteWorkspace = store.SQL(`DELETE FROM workspaces WHERE id = ?`)
	workspaceByRef  = store.Select(workspaceRow+`WHERE name = ?1 OR id = ?1`, workspaceColumns)
	workspacesAfter = store.Select(workspaceRow+`WHERE name > ? ORDER BY name LIMIT ?`, workspaceColumns)
)

var workspaceOf = store.Scalar[string](`
	SELECT coalesce((SELECT workspace FROM projects WHERE id = ?), (SELECT id FROM workspaces WHERE name = '` + defaultWorkspace + `'))`)

// WorkspaceOf returns the ID of a Project's Workspace. That of one which is not registered is the default.
func WorkspaceOf(tx *store.Tx, projectID string) string { return workspaceOf.One(tx, projectID) }

// ResolveWorkspace finds a Workspace by its name or its ID.
func ResolveWorkspace(tx *store.Tx, ref string) (op.Workspace, error) {
	return store.Only(workspaceByRef.All(tx, ref), "Workspace", ref, "maia workspace list")
}

// EnsureWorkspace returns the Workspace with this name, and creates it if there is none.
func EnsureWorkspace(c *journal.Change, name string) op.Workspace {
	workspace, found := workspaceByRef.Find(c.Tx, name)
	if !found {
		workspace = op.Workspace{ID: store.NewID("workspace"), Name: name}
		insertWorkspace.Exec(c.Tx, workspace.ID, name)
		c.Emit("workspace.created", workspace.ID, "")
	}
	c.About(workspace.ID)
	return workspace
}

func listWorkspaces(tx *store.Tx, _ admission.Principal, in op.Paging) (op.Page[op.Workspace], error) {
	rows := workspacesAfter.All(tx, in.Cursor, store.Fetch(in))
	return store.PageOf(in, rows, func(w op.Workspace) (op.Workspace, string) { return w, w.Name }), nil
}

func removeWorkspace(c *journal.Change, _ admission.Principal, in op.WorkspaceName) (op.Workspace, error) {
	workspace, err := ResolveWorkspace(c.Tx, in.Name)
	switch {
	case err != nil:
		return workspace, err
	case workspace.Name == defaultWorkspace:
		return workspace, op.Errorf(op.Conflict, "the default Workspace takes new Projects, so it stays").Next("remove another")
	case workspace.Projects > 0:
		return workspace, op.Errorf(op.Conflict, "the Workspace %s still has Projects", workspace.Name).
			Next("move each with `maia project add PATH --workspace default`")
	}
	deleteWorkspace.Exec(c.Tx, workspace.ID)
	c.Emit("workspace.removed", workspace.ID, "")
	return workspace, nil
}
