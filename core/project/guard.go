package project

import (
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// defaultGuard bounds a Project that nobody has configured.
func defaultGuard() op.Guard {
	return op.Guard{
		MaxDepth: 1, MaxChildren: 8, MaxDescendants: 64, StartsPerMinute: 30, MessagesPerMinute: 60, WakesPerMinute: 20, MaxHops: 24,
		Weight: 1, Reach: op.ProjectReach, Coordinator: op.NoGrant, Routines: op.ProposeRoutines, Placement: op.LocalPlacement,
	}
}

var (
	selectGuard = store.Select(`SELECT guard FROM projects WHERE id = ?`, func(g *op.Guard) store.Columns {
		*g = defaultGuard()
		return store.Columns{store.JSON(g)}
	})
	setGuard   = store.SQL(`UPDATE projects SET guard = ? WHERE id = ?`)
	neighbours = store.Select(row+`WHERE workspace = (SELECT workspace FROM projects WHERE id = ?1) AND id <> ?1`, columns)
)

// Guard returns a Project's limits.
func Guard(tx *store.Tx, id string) op.Guard { return selectGuard.One(tx, id) }

// changed returns a guard with the changes made.
func changed(guard op.Guard, changes op.GuardChanges) op.Guard {
	_ = json.Unmarshal(store.Encode(changes), &guard) // the two have the same fields, and only those that are set are encoded
	return guard
}

// ProposeGuard words a change of the guard of a repository, which may not be registered yet.
func ProposeGuard(tx *store.Tx, repository op.Project, changes op.GuardChanges) admission.Proposal {
	p, known := At(tx, repository.Path, repository.GitDir)
	if !known {
		p.Name, p.Guard = filepath.Base(repository.Path), defaultGuard()
	}
	proposal := admission.Proposal{Summary: "Change the guard of " + p.Name + ".", Binds: []string{repository.Path, string(store.Encode(p.Guard))}}
	after := changed(p.Guard, changes)
	for i, now := range after.Details() {
		if before := p.Guard.Details()[i]; before != now {
			proposal.Details = append(proposal.Details, op.Detail{Label: now.Label, Value: "from " + before.Value + " to " + now.Value})
		}
	}
	if after.Coordinator != p.Guard.Coordinator && (after.Coordinator == op.MergeGrant || after.Coordinator == op.BothGrants) {
		proposal.Body = "Your own agent, through `maia mcp`, can then merge a Session's work into any branch, with no preview.\n"
	}
	return proposal
}

// SetGuard changes a Project's limits. They count from the next command on.
func SetGuard(c *journal.Change, p op.Project, changes op.GuardChanges) op.Project {
	p.Guard = changed(p.Guard, changes)
	p.Guard.Revision++
	setGuard.Exec(c.Tx, store.Encode(p.Guard), p.ID)
	c.Emit("project.guarded", p.ID, strconv.FormatInt(p.Guard.Revision, 10))
	return p
}

// Neighbours lists the other Projects whose Sessions this one's may see and message.
func Neighbours(tx *store.Tx, id string) []op.Project {
	if Guard(tx, id).Reach != op.WorkspaceReach {
		return nil
	}
	return slices.DeleteFunc(neighbours.All(tx, id), func(p op.Project) bool { return p.Guard.Reach != op.WorkspaceReach })
}

// Granted returns the name of the standing grant that lets the coordinator do something in a Project.
func Granted(tx *store.Tx, id string, wanted op.Grant) (name string, err error) {
	guard := Guard(tx, id)
	if guard.Coordinator != wanted && guard.Coordinator != op.BothGrants {
		return "", op.Errorf(op.Denied, "the Project's guard does not let the coordinator %s", wanted).
			Next("ask the user to do it, or to allow it with `maia project guard --coordinator %s`", wanted)
	}
	return fmt.Sprintf("%s guard %d: %s", id, guard.Revision, wanted), nil
}
