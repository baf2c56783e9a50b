package session

import (
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Work is what the host needs to make a Session's worktree and to launch its agent.
type Work struct {
	Head
	Root, GitDir            string
	Branch, Base, DirtyTree string
	Target                  string
	SearchPath              string
	Connection              string
	Model                   string
	Effort                  op.Effort
	ReadOnly                bool
	Thread                  string
	Agent                   int64
	Sources                 []string
	Inherited               bool
	// Placement is empty for the Node's own machine.
	Placement string
}

var (
	selectWork = store.Select(`
		SELECT path, git_dir, branch, base, dirty_tree, target, connection, model, effort, read_only, thread, search_path,
			agent, sources, inherited, placement
		FROM sessions JOIN projects p ON p.id = project WHERE seq = ?`,
		func(w *Work) store.Columns {
			return store.Columns{
				&w.Root, &w.GitDir, &w.Branch, &w.Base, &w.DirtyTree, &w.Target, &w.Connection, &w.Model, &w.Effort, &w.ReadOnly, &w.Thread,
				&w.SearchPath, &w.Agent, store.JSON(&w.Sources), &w.Inherited, &w.Placement,
			}
		})
	setBusy      = store.SQL(`UPDATE sessions SET busy = ? WHERE seq = ?`)
	setMerged    = store.SQL(`UPDATE sessions SET merged = ?, merged_turn = last_turn WHERE seq = ?`)
	setUnmerged  = store.SQL(`UPDATE sessions SET merged_turn = -1 WHERE seq = ?`)
	setDirtyTree = store.SQL(`UPDATE sessions SET dirty_tree = ? WHERE seq = ?`)
	allBusy      = store.Select(headRow+`WHERE busy <> ''`, headColumns)
)

// WorkOf returns the rest of what the host needs to know of a Session.
func WorkOf(tx *store.Tx, head Head) Work {
	work := selectWork.One(tx, head.Seq)
	work.Head = head
	return work
}

// CheckQuiet refuses while a turn or an effect may be changing the Session's worktree.
func (h Head) CheckQuiet() error {
	switch {
	case h.Busy != "":
		return op.Errorf(op.Conflict, "the Session is busy with %s", h.Busy).Next("try again when that has finished")
	case !h.atRest():
		return op.Errorf(op.Conflict, "the Session is still working").
			Next("wait with `maia session wait %s`, or end the work with `maia session stop %[1]s`", h.Short())
	}
	return nil
}

// CheckOpen refuses a Session that has no worktree.
func (h Head) CheckOpen() error {
	if h.State == op.Archived {
		return h.errEnded()
	}
	return nil
}

// Claim gives the worktree to an effect. No turn starts until Release.
func Claim(c *journal.Change, head Head, operation string) error {
	if err := head.CheckQuiet(); err != nil {
		return err
	}
	setBusy.Exec(c.Tx, operation, head.Seq)
	c.About(head.ID)
	return nil
}

// Release ends a Claim.
func Release(c *journal.Change, head Head) {
	setBusy.Exec(c.Tx, "", head.Seq)
	changed(c.Tx, head.Seq)
}

// ReleaseAll ends the claims that a former Node left.
func ReleaseAll(c *journal.Change) {
	for _, head := range allBusy.All(c.Tx) {
		Release(c, head)
	}
}

// RecordInheritance notes the files that the work of a Session's sources comes to.
func RecordInheritance(c *journal.Change, head Head, tree string) {
	setDirtyTree.Exec(c.Tx, tree, head.Seq)
	c.Emit("session.inherited", head.ID, tree)
}

// RecordMerge notes the commit that a Session's work landed in.
func RecordMerge(c *journal.Change, head Head, commit string) {
	setMerged.Exec(c.Tx, commit, head.Seq)
	markReviewed.Exec(c.Tx, head.Seq)
	c.Emit("session.merged", head.ID, commit)
}

// RecordRevert notes that a Session's files were put back to a snapshot.
func RecordRevert(c *journal.Change, head Head, snapshot string) {
	setUnmerged.Exec(c.Tx, head.Seq)
	c.Emit("session.reverted", head.ID, snapshot)
}

// RecordArchive notes that a Session's work is on its branch, and its worktree gone.
func (s *Service) RecordArchive(c *journal.Change, head Head, commit string) {
	for _, t := range queuedTurns.All(c.Tx, head.Seq) { // only a stopped Session has any
		s.end(c, head, t, op.TurnCancelled, nil)
	}
	setHold.Exec(c.Tx, op.Archived, s.halt(c, head).Seq)
	indexTexts(c.Tx, indexBatch)
	c.Emit("session.archived", head.ID, commit)
	s.endChildren(c, head)
	s.changed(c, head.Seq)
}

// RecordUpdate notes that a branch was merged into a Session's worktree.
func RecordUpdate(c *journal.Change, head Head, updated op.Updated) {
	if !updated.UpToDate {
		c.Emit("session.updated", head.ID, updated.Commit)
	}
}

var latestWorked = store.Scalar[string](`
	SELECT s.id FROM sessions s CROSS JOIN turns t ON t.seq = last_turn WHERE project = ? AND s.state <> 'archived' AND snapshot <> '' ORDER BY s.seq DESC LIMIT 1`)

// LatestWorked returns the newest of a Project's open Sessions that has left work in its repository, or none.
func LatestWorked(tx *store.Tx, projectID string) string { return latestWorked.One(tx, projectID) }

// FindWork is WorkOf for an ID that may name no Session.
func FindWork(tx *store.Tx, id string) (Work, bool) {
	head, found := headByID.Find(tx, id)
	return WorkOf(tx, head), found
}
