package admission

import (
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	upsertPin = store.SQL(`INSERT OR REPLACE INTO pins (executor, path, version, entry, digest) VALUES (?, ?, ?, ?, ?)`)
	selectPin = store.Select(`SELECT executor, path, version, entry, digest FROM pins WHERE executor = ?`,
		func(p *op.Pin) store.Columns {
			return store.Columns{&p.Executor, &p.Path, &p.Version, &p.Entry, &p.Digest}
		})
	selectPinned = store.Scalar[string](`SELECT digest FROM pins`)
)

// Approve makes a pin the agent CLI that its executor launches from now on.
func Approve(c *journal.Change, pin op.Pin) {
	upsertPin.Exec(c.Tx, pin.Executor, pin.Path, pin.Version, pin.Entry, pin.Digest)
	c.Emit("executor.approved", pin.Executor, pin.Digest)
}

// Approved returns an executor's agent CLI.
func Approved(tx *store.Tx, executor string) (op.Pin, bool) { return selectPin.Find(tx, executor) }

// ApprovedDigests lists the digests of all approved agent CLIs.
func ApprovedDigests(tx *store.Tx) []string { return selectPinned.All(tx) }
