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

const row = `SELECT id, name, path, git_dir, created_at FROM projects `

func columns(p *op.Project) store.Columns {
	return store.Columns{&p.ID, &p.Name, &p.Path, &p.GitDir, store.Time(&p.CreatedAt)}
}

var (
	insert    = store.SQL(`INSERT INTO projects (id, name, path, git_dir, created_at) VALUES (?, ?, ?, ?, ?)`)
	relink    = store.SQL(`UPDATE projects SET path = ?, git_dir = ? WHERE id = ?`)
	byName    = store.Select(row+`WHERE name = ?`, columns)
	byPath    = store.Select(row+`WHERE path = ?`, columns)
	byGitDir  = store.Select(row+`WHERE git_dir = ?`, columns)
	byIDRange = store.Select(row+`WHERE id >= ? AND id < ? LIMIT 2`, columns)
	listAfter = store.Select(row+`WHERE name > ? ORDER BY name LIMIT ?`, columns)
)

// Register serves the queries that need no I/O.
func Register(r *registry.Registry) {
	registry.Query(r, op.ProjectList, func(tx *store.Tx, _ admission.Principal, in op.Paging) (op.Page[op.Project], error) {
		rows := listAfter.All(tx, in.Cursor, store.Fetch(in))
		return store.PageOf(in, rows, func(p op.Project) (op.Project, string) { return p, p.Name }), nil
	})
}

// Add returns the Project of a repository, registering it if it is new. An empty name means the folder's.
func Add(c *journal.Change, path, gitDir, name string) (op.Project, error) {
	known, found := byPath.Find(c.Tx, path)
	if !found {
		known, found = byGitDir.Find(c.Tx, gitDir)
	}
	if found {
		if name != "" && name != known.Name {
			return known, op.Errorf(op.Conflict, "this repository is already the Project %q", known.Name).Next("use it by that name")
		}
		if known.Path != path || known.GitDir != gitDir {
			known.Path, known.GitDir = path, gitDir
			relink.Exec(c.Tx, path, gitDir, known.ID)
		}
		c.About(known.ID)
		return known, nil
	}

	wanted := cmp.Or(name, filepath.Base(path))
	p := op.Project{ID: store.NewID("project"), Name: wanted, Path: path, GitDir: gitDir, CreatedAt: c.Now}
	for n := 2; byName.One(c.Tx, p.Name).ID != ""; n++ {
		if name != "" {
			return p, op.Errorf(op.Conflict, "another Project is called %q", name).Next("choose another --name")
		}
		p.Name = wanted + "-" + strconv.Itoa(n)
	}
	insert.Exec(c.Tx, p.ID, p.Name, p.Path, p.GitDir, c.Now.UnixMilli())
	c.Emit("project.added", p.ID, "")
	return p, nil
}

// Resolve finds a Project by its name, the start of its ID, or the path of its main checkout.
func Resolve(tx *store.Tx, caller admission.Principal, ref string) (op.Project, error) {
	var matches []op.Project
	if filepath.IsAbs(ref) {
		matches = byPath.All(tx, ref)
	} else if matches = byName.All(tx, ref); matches == nil {
		from, below := store.IDRange("project", ref)
		matches = byIDRange.All(tx, from, below)
	}
	matches = slices.DeleteFunc(matches, func(p op.Project) bool { return !caller.Reaches(p.ID) })
	return store.Only(matches, "Project", ref, "maia project list")
}
