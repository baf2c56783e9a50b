package connection

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Standing is whether a Connection takes turns now.
type Standing struct {
	ID, Name string
	State    op.AccountState
	Until    time.Time
	Fix      string
	Slots    int
}

var (
	selectStanding = store.Select(`SELECT id, name, gateway, signed_out_at, limited_until, slots FROM connections WHERE id = ?`, func(c *Connection) store.Columns {
		return store.Columns{&c.ID, &c.Name, &c.Gateway, store.Time(&c.SignedOutAt), store.Time(&c.Until), &c.Slots}
	})
	setSignedOut = store.SQL(`UPDATE connections SET signed_out_at = ? WHERE id = ?`)
	setLimited   = store.SQL(`UPDATE connections SET limited_until = max(limited_until, ?) WHERE id = ?`)
	clearHolds   = store.SQL(`UPDATE connections SET signed_out_at = 0, limited_until = 0 WHERE id = ?`)
	setQuota     = store.SQL(`UPDATE connections SET quota = ? WHERE id = ?`)
	nextReset    = store.Moment(`SELECT min(limited_until) FROM connections WHERE limited_until > ?`)
	selectPrices = store.Select(`SELECT prices FROM connections WHERE id = ?`, func(p *map[string]op.Price) store.Columns { return store.Columns{store.JSON(p)} })
	tokensOn     = store.Scalar[int64](`SELECT coalesce(sum(input_tokens + output_tokens), 0) FROM usage WHERE day = ? AND connection = ?`)
)

// asOf works out the state at a time, and drops what has run out by then.
func (c Connection) asOf(now time.Time) Connection {
	if c.Quota != nil && !c.Quota.ResetsAt.IsZero() && !c.Quota.ResetsAt.After(now) {
		c.Quota = nil
	}
	c.State = op.AccountLimited
	if !c.Until.After(now) {
		c.State, c.Until = op.AccountReady, time.Time{}
	}
	if !c.SignedOutAt.IsZero() {
		c.State, c.Fix = op.AccountSignedOut, "maia connection login "+c.Name
		if c.Gateway != "" {
			c.Fix = "maia connection update " + c.Name + " --key-stdin"
		}
	}
	return c
}

// Describe returns a Connection as people see it.
func Describe(tx *store.Tx, c Connection) op.Connection {
	c = c.asOf(tx.Now)
	c.TokensToday, c.Serves = tokensOn.One(tx, tx.Now.Local().Format(time.DateOnly), c.ID), audiences.All(tx, c.ID)
	return c.Connection
}

// StandingOf returns a Connection's.
func StandingOf(tx *store.Tx, id string) Standing {
	c := selectStanding.One(tx, id).asOf(tx.Now)
	return Standing{c.ID, c.Name, c.State, c.Until, c.Fix, c.Slots}
}

// SignOut holds a Connection whose key or login was refused.
func SignOut(c *journal.Change, id string) Standing {
	if StandingOf(c.Tx, id).State != op.AccountSignedOut {
		c.Emit("connection.signed_out", id, "")
	}
	setSignedOut.Exec(c.Tx, c.Now.UnixMilli(), id)
	return StandingOf(c.Tx, id)
}

// Limit holds a Connection until a time.
func Limit(c *journal.Change, id string, until time.Time) {
	setLimited.Exec(c.Tx, until.UnixMilli(), id)
	c.Emit("connection.limited", id, until.UTC().Format(time.RFC3339))
}

// Resume ends both kinds of hold. The caller wakes the dispatcher.
func Resume(c *journal.Change, id string) {
	clearHolds.Exec(c.Tx, id)
	c.Emit("connection.resumed", id, "")
}

// NextReset is when a limit next ends, or the zero time.
func NextReset(tx *store.Tx) time.Time { return nextReset.One(tx, tx.Now.UnixMilli()) }

// NoteQuota keeps the vendor's latest word on an account's allowance.
func NoteQuota(tx *store.Tx, id string, quota op.Quota) { setQuota.Exec(tx, store.Encode(quota), id) }

// PriceOf returns what a Connection's price card says of a model.
func PriceOf(tx *store.Tx, id, model string) (op.Price, bool) {
	prices := selectPrices.One(tx, id)
	if price, found := prices[strings.ToLower(model)]; found {
		return price, true
	}
	price, found := prices[op.AnyModel]
	return price, found
}

// LeastUsed chooses among accounts that are in their order of preference. load is how many Sessions work on one.
func LeastUsed(tx *store.Tx, ids []string, load func(id string) int) (best string) {
	var least []int64
	for _, id := range ids {
		account, working := Get(tx, id), load(id)
		shown := Describe(tx, account)
		use := []int64{ // compared in this order, and the least wins
			oneIf(shown.State == op.AccountSignedOut), max(0, shown.Until.Unix()), oneIf(!account.chosen || !shown.Default),
			oneIf(shown.Slots > 0 && working >= shown.Slots),
			int64(cmp.Or(shown.Quota, &op.Quota{}).UsedPercent) / 10, // in tenths, or a batch would all go to one
			int64(working), shown.TokensToday,
		}
		if best == "" || slices.Compare(use, least) < 0 {
			best, least = id, use
		}
	}
	return best
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
