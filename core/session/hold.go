package session

import (
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// A hold refuses new work at once, and keeps queued turns from starting. A running turn is parked when its next
// command, edit or tool call ends, and goes on after the release.

const (
	holdRow = `SELECT target, kind, name, reason, since FROM holds `
	// holdRule says whether a hold covers the Session s. It is read with every Session, so it first asks whether there is any.
	holdRule = `((SELECT min(target) FROM holds) NOTNULL AND s.state <> 'archived' AND EXISTS (SELECT 1 FROM holds WHERE target IN (s.id, s.project, s.connection)))`
)

func holdColumns(h *op.Hold) store.Columns {
	return store.Columns{&h.Target, &h.Kind, &h.Name, &h.Reason, store.Time(&h.Since)}
}

var (
	upsertHold   = store.SQL(`INSERT INTO holds (target, kind, name, reason, since) VALUES (?, ?, ?, ?4, ?) ON CONFLICT DO UPDATE SET reason = ?4`)
	deleteHold   = store.SQL(`DELETE FROM holds WHERE target = ?`)
	holdOn       = store.Select(holdRow+`WHERE target IN (?, ?, ?)`, holdColumns)
	holdsAfter   = store.Select(holdRow+`WHERE target > ? ORDER BY target LIMIT ?`, holdColumns)
	connectionOf = store.Scalar[string](`SELECT connection FROM sessions WHERE seq = ?`)
	// Only the queue stores what a hold covers, so that the dispatcher's index can leave it out.
	barQueue = store.SQL(`UPDATE sessions AS s INDEXED BY sessions_waiting SET barred = NOT barred WHERE ` + isWaiting + ` AND barred <> ` + holdRule)
)

// AddHold puts a hold on its target, or changes its reason.
func (s *Service) AddHold(c *journal.Change, h op.Hold) op.Hold {
	upsertHold.Exec(c.Tx, h.Target, h.Kind, h.Name, s.host.Mask(h.Reason), c.Now.UnixMilli())
	barQueue.Exec(c.Tx)
	requeueUnplaced(c, false)
	for _, head := range allBusy.All(c.Tx) { // a check or a merge starts again after the release
		c.Wake(Changed(head.ID))
	}
	c.Emit("hold.added", h.Target, h.Kind)
	return holdOn.One(c.Tx, h.Target, "", "")
}

// ReleaseHold lets the work go on that no other hold covers.
func (s *Service) ReleaseHold(c *journal.Change, wanted op.Hold) (op.Hold, error) {
	h, found := holdOn.Find(c.Tx, wanted.Target, "", "")
	if !found {
		return h, op.Errorf(op.NotFound, "there is no hold on the %s %s", wanted.Kind, wanted.Name).Next("see `maia hold list`")
	}
	deleteHold.Exec(c.Tx, h.Target)
	c.Emit("hold.released", h.Target, h.Kind)
	barQueue.Exec(c.Tx)
	for _, f := range s.followers {
		if f.Released != nil {
			f.Released(c)
		}
	}
	c.Wake(Queue)
	c.Wake(Owed)
	return h, nil
}

func listHolds(tx *store.Tx, _ admission.Principal, in op.Paging) (op.Page[op.Hold], error) {
	return store.PageOf(in, holdsAfter.All(tx, in.Cursor, store.Fetch(in)), func(h op.Hold) (op.Hold, string) { return h, h.Target }), nil
}

// CheckNoHold refuses new work in a Project, on a Connection or for a Session that is on hold. Each ID may be empty.
func CheckNoHold(tx *store.Tx, projectID, connectionID, sessionID string) error {
	h, found := holdOn.Find(tx, projectID, connectionID, sessionID)
	if !found {
		return nil
	}
	return op.Errorf(op.Held, "the %s %s is on hold%s", h.Kind, h.Name, strings.TrimSuffix(": "+h.Reason, ": ")).
		Next("end it with `maia hold release --%s %s`", h.Kind, h.Name)
}

func (h Head) checkNoHold(tx *store.Tx) error {
	if !h.OnHold {
		return nil
	}
	return CheckNoHold(tx, h.Project, connectionOf.One(tx, h.Seq), h.ID)
}

// CheckTakesWork refuses a Session that is stopped, archived or on hold.
func (h Head) CheckTakesWork(tx *store.Tx) error {
	if h.Ended() {
		return h.errEnded()
	}
	return h.checkNoHold(tx)
}
