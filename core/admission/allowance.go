package admission

import (
	"time"

	"github.com/maiaos/maia/core/store"
)

// Allowance is a bucket that holds a minute's worth, and drains evenly.
type Allowance struct {
	used float64
	at   time.Time
}

// Take reports whether there was room for n more.
func (a *Allowance) Take(n, perMinute int, now time.Time) bool {
	a.used, a.at = max(0, a.used-max(0, now.Sub(a.at).Minutes())*float64(perMinute)), now
	if a.used+float64(n) > float64(perMinute) {
		return false
	}
	a.used += float64(n)
	return true
}

var (
	selectAllowance = store.Select(`SELECT used, at FROM allowances WHERE key = ?`, func(a *Allowance) store.Columns { return store.Columns{&a.used, store.Time(&a.at)} })
	upsertAllowance = store.SQL(`INSERT OR REPLACE INTO allowances (key, used, at) VALUES (?, ?, ?)`)
	deleteAllowance = store.SQL(`DELETE FROM allowances WHERE key = ?`)
)

// Spend is Take on a stored Allowance, so that it is undone with its command and outlasts the Node.
func Spend(tx *store.Tx, key string, n, perMinute int) bool {
	a := selectAllowance.One(tx, key)
	fits := a.Take(n, perMinute, tx.Now)
	if fits {
		upsertAllowance.Exec(tx, key, a.used, tx.Now.UnixMilli())
	}
	return fits
}

// Refill makes a stored Allowance whole.
func Refill(tx *store.Tx, key string) { deleteAllowance.Exec(tx, key) }
