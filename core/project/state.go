package project

import (
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	selectState = store.Select(`SELECT name, state FROM projects WHERE id = ?`, func(p *op.Project) store.Columns { return store.Columns{&p.Name, &p.State} })
	setState    = store.SQL(`UPDATE projects SET state = ? WHERE id = ?`)
)

// SetState says whether a Project takes work.
func SetState(c *journal.Change, p op.Project, state op.ProjectState) op.Project {
	setState.Exec(c.Tx, state, p.ID)
	c.Emit("project."+string(state), p.ID, "")
	p.State = state
	return p
}

// CheckOpen refuses work in an archived Project. A draining one takes only what follows from the work that it has.
func CheckOpen(tx *store.Tx, id string, follows bool) error {
	if p := selectState.One(tx, id); p.State == op.ProjectArchived || p.State == op.ProjectDraining && !follows {
		return op.Errorf(op.Held, "the Project %s is %s, and takes no new work", p.Name, p.State).Next("run `maia project restore %s`", p.Name)
	}
	return nil
}
