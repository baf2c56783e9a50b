package admission

import (
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	upsertPin = store.SQL(`INSERT OR REPLACE INTO pins (owner, path, version, entry, interpreter, digest) VALUES (?, ?, ?, ?, ?, ?)`)
	deletePin = store.SQL(`DELETE FROM pins WHERE owner = ?`)
	selectPin = store.Select(`SELECT path, version, entry, interpreter, digest FROM pins WHERE owner = ?`,
		func(p *op.Pin) store.Columns {
			return store.Columns{&p.Path, &p.Version, &p.Entry, &p.Interpreter, &p.Digest}
		})
	selectPinned = store.Scalar[string](`SELECT digest FROM pins`)
)

// Approve makes a pin the agent CLI that its owner launches from now on. The owner is an executor, by name, or a
// Connection that names its own agent, by ID.
func Approve(c *journal.Change, owner string, pin op.Pin) {
	upsertPin.Exec(c.Tx, owner, pin.Path, pin.Version, pin.Entry, pin.Interpreter, pin.Digest)
	c.Emit("executor.approved", owner, pin.Digest)
}

// Unapprove forgets an owner's agent CLI.
func Unapprove(tx *store.Tx, owner string) { deletePin.Exec(tx, owner) }

// Approved returns an owner's agent CLI, without the name of its executor.
func Approved(tx *store.Tx, owner string) (op.Pin, bool) { return selectPin.Find(tx, owner) }

// ApprovedDigests lists the digests of all approved agent CLIs.
func ApprovedDigests(tx *store.Tx) []string { return selectPinned.All(tx) }
