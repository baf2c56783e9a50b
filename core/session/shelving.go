package session

import (
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Unused is how long a Session keeps a worktree that nobody uses.
type Unused struct{ Merged, Idle time.Duration }

const (
	// mayShelve is the condition of the index sessions_unused. A Session leaves it when it is shelved or cannot be,
	// and returns with its next change.
	mayShelve = ` hold <> 'archived' AND running_turn = 0 AND containment = 'sandbox' AND shelved <> revision `
	isMerged  = ` (merged_turn = last_turn) `
	lastUsed  = ` max(updated_at, visited_at) `
	inNoUse   = ` busy = '' AND phase = '' AND state IN ('idle', 'stopped') AND parked_turn = 0 AND NOT EXISTS (SELECT 1 FROM activations WHERE session = seq) `
	ofOneKind = ` FROM sessions INDEXED BY sessions_unused WHERE` + mayShelve + `AND` + isMerged + `= ? AND` + lastUsed
)

var (
	unusedSince = store.Scalar[string](`SELECT id` + ofOneKind + `<= ? AND` + inNoUse)
	firstUsed   = store.Select(`SELECT`+lastUsed+ofOneKind+`> ? ORDER BY`+lastUsed+`LIMIT 1`,
		func(t *time.Time) store.Columns { return store.Columns{store.Time(t)} })
	stillUnused = store.Scalar[bool](`SELECT 1 FROM sessions WHERE seq = ? AND` + mayShelve + `AND` + inNoUse + `AND` + lastUsed + `<= iif(` + isMerged + `, ?, ?)`)
	setShelved  = store.SQL(`UPDATE sessions SET shelved = ?, busy = '' WHERE seq = ?`)
	setVisited  = store.SQL(`UPDATE sessions SET visited_at = ?, shelved = -1 WHERE seq = ?`)
)

// Due lists the Sessions that should give up their worktree, and says when the next will, or the zero time.
func (u Unused) Due(tx *store.Tx) (ids []string, next time.Time) {
	for merged, period := range []time.Duration{u.Idle, u.Merged} {
		since := tx.Now.Add(-period).UnixMilli()
		ids = append(ids, unusedSince.All(tx, merged, since)...)
		if used, found := firstUsed.Find(tx, merged, since); found {
			next = admission.Earlier(next, used.Add(period))
		}
	}
	return ids, next
}

// Claim is the package's Claim, for a Session that is still due.
func (u Unused) Claim(c *journal.Change, head Head) error {
	if !stillUnused.One(c.Tx, head.Seq, c.Now.Add(-u.Merged).UnixMilli(), c.Now.Add(-u.Idle).UnixMilli()) {
		return op.Errorf(op.Conflict, "the Session is in use again").Next("see `maia session show %s`", head.Short())
	}
	return Claim(c, head, op.SessionShelve.Name)
}

// EndShelving ends the claim, and does not count as a use. The commit is empty when the worktree had to stay.
func EndShelving(c *journal.Change, head Head, commit string) {
	setShelved.Exec(c.Tx, head.Revision, head.Seq)
	if commit != "" {
		c.Emit("session.shelved", head.ID, commit)
	}
	c.Wake(Changed(head.ID))
	c.Wake(Queue)
}

// Visit notes that someone has asked for a Session's worktree.
func Visit(tx *store.Tx, head Head) { setVisited.Exec(tx, tx.Now.UnixMilli(), head.Seq) }
