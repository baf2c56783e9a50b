// Package connection keeps the accounts that executors use. It knows a key only by its name in the secret store.
package connection

import (
	"cmp"
	"maps"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Connection is an account, with what only the Node may know of it.
type Connection struct {
	op.Connection
	Secret      string
	Removed     bool
	SignedOutAt time.Time
	// chosen means that a person has made it the default, at some time.
	chosen bool
}

const (
	row = `
		SELECT id, name, executor, gateway, login, secret, secret <> '', model, command, env, removed, revision, created_at,
			slots, prices, quota, limited_until, signed_out_at, preference > 0,
			preference = (SELECT coalesce(max(preference), 0) FROM connections WHERE executor = c.executor AND NOT removed)
		FROM connections c `
	highest = `(SELECT max(0, coalesce(max(preference), 0)) + 1 FROM connections)`
	lowest  = `(SELECT min(0, coalesce(min(preference), 0)) - 1 FROM connections)`
)

func columns(c *Connection) store.Columns {
	return store.Columns{
		&c.ID, &c.Name, &c.Executor, &c.Gateway, &c.Login, &c.Secret, &c.HasKey, &c.Model, store.JSON(&c.Command), store.JSON(&c.Env), &c.Removed, &c.Revision,
		store.Time(&c.CreatedAt), &c.Slots, store.JSON(&c.Prices), store.JSON(&c.Quota), store.Time(&c.Until), store.Time(&c.SignedOutAt),
		&c.chosen, &c.Default,
	}
}

var (
	insert = store.SQL(`
		INSERT INTO connections (id, name, executor, gateway, login, secret, model, command, env, created_at, preference)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, iif(?, ` + highest + `, ` + lowest + `))`)
	update = store.SQL(`
		UPDATE connections SET gateway = ?, secret = ?, model = ?, preference = iif(?, ` + highest + `, preference),
			revision = revision + 1
		WHERE id = ?`)
	setTerms     = store.SQL(`UPDATE connections SET slots = ?, prices = ? WHERE id = ?`)
	remove       = store.SQL(`UPDATE connections SET removed = 1, secret = '', revision = revision + 1 WHERE id = ?`)
	byID         = store.Select(row+`WHERE id = ?`, columns)
	byName       = store.Select(row+`WHERE name = ? AND NOT removed`, columns)
	byIDRange    = store.Select(row+`WHERE id >= ? AND id < ? AND NOT removed LIMIT 2`, columns)
	listAfter    = store.Select(row+`WHERE name > ? AND NOT removed ORDER BY name LIMIT ?`, columns)
	preferred    = store.Select(row+`WHERE ?1 IN ('', executor) AND NOT removed ORDER BY preference DESC LIMIT 1`, columns)
	namingAgents = store.Select(row+`WHERE command IS NOT NULL AND NOT removed ORDER BY name`, columns)
	ofExecutor   = store.Select(row+`WHERE executor = ? AND NOT removed ORDER BY name`, columns)
	withLogins   = store.Select(row+`WHERE login <> ''`, columns)
	withKeys     = store.Select(row+`WHERE secret <> '' ORDER BY name`, columns)
	secretsInUse = store.Scalar[string](`SELECT secret FROM connections WHERE secret <> ''`)
)

// Register serves the queries.
func Register(r *registry.Registry) {
	r.Query(op.ConnectionList, func(tx *store.Tx, _ admission.Principal, in op.Paging) (op.Page[op.Connection], error) {
		rows := listAfter.All(tx, in.Cursor, store.Fetch(in))
		return store.PageOf(in, rows, func(c Connection) (op.Connection, string) { return Describe(tx, c), c.Name }), nil
	})
	r.Query(op.ConnectionShow, func(tx *store.Tx, _ admission.Principal, in op.ConnectionRef) (op.Connection, error) {
		found, err := Resolve(tx, in)
		return Describe(tx, found), err
	})
}

// Get returns the Connection with this ID, even when it was removed.
func Get(tx *store.Tx, id string) Connection { return byID.One(tx, id) }

// Default returns the Connection that comes first, whomever it serves, for one executor or, given "", for any.
func Default(tx *store.Tx, executor string) (Connection, bool) { return preferred.Find(tx, executor) }

// NamingAgents lists the Connections that name their own agent.
func NamingAgents(tx *store.Tx) []Connection { return namingAgents.All(tx) }

// OfExecutor lists an executor's Connections.
func OfExecutor(tx *store.Tx, executor string) []Connection { return ofExecutor.All(tx, executor) }

// WithLogins lists the Connections that use an agent's own login.
func WithLogins(tx *store.Tx) []Connection { return withLogins.All(tx) }

// WithKeys returns the Connections that have a gateway key.
func WithKeys(tx *store.Tx) []Connection { return withKeys.All(tx) }

// Secrets lists the names of the keys that are in use.
func Secrets(tx *store.Tx) []string { return secretsInUse.All(tx) }

// Resolve finds a Connection by its name or the start of its ID.
func Resolve(tx *store.Tx, ref op.ConnectionRef) (Connection, error) {
	matches := byName.All(tx, ref.Connection)
	if matches == nil {
		from, below := store.IDRange("connection", ref.Connection)
		matches = byIDRange.All(tx, from, below)
	}
	found, err := store.Only(matches, "Connection", ref.Connection, "maia connection list")
	return found, cmp.Or(err, store.CheckRevision(found.ID, ref.Revision, found.Revision))
}

// Add stores a new Connection, which serves the default Workspace.
func Add(c *journal.Change, n Connection) (Connection, error) {
	if _, taken := byName.Find(c.Tx, n.Name); taken {
		return n, op.Errorf(op.Conflict, "there is already a Connection called %q", n.Name).
			Next("change it with `maia connection update %s`, or choose another name", n.Name)
	}
	id := store.NewID("connection")
	insert.Exec(c.Tx, id, n.Name, n.Executor, n.Gateway, n.Login, n.Secret, n.Model, encodeList(n.Command), encodeList(n.Env), c.Now.UnixMilli(), n.Default)
	insertGrant.Exec(c.Tx, project.WorkspaceOf(c.Tx, ""), id)
	c.Emit("connection.added", id, n.Executor)
	return Get(c.Tx, id), nil
}

// Use returns the Connection that was chosen for a Project before the transaction, as it stands now. One with no ID is
// added, unless a racing command has given its executor a Connection meanwhile.
func Use(c *journal.Change, projectID string, chosen Connection) (account Connection, err error) {
	if chosen.ID != "" {
		account, err = Resolve(c.Tx, op.ConnectionRef{Connection: chosen.ID})
	} else if account, _ = Default(c.Tx, chosen.Executor); account.ID == "" {
		if account, err = Add(c, chosen); err == nil {
			insertGrant.Exec(c.Tx, project.WorkspaceOf(c.Tx, projectID), account.ID)
		}
	}
	return account, cmp.Or(err, CheckGranted(c.Tx, projectID, account))
}

// SetTerms changes a Connection's slots and prices to those that the settings give.
func SetTerms(tx *store.Tx, account Connection, settings op.ConnectionSettings) Connection {
	prices := map[string]op.Price{}
	maps.Copy(prices, account.Prices)
	for _, text := range settings.Price {
		if model, price, _ := op.ParsePrice(text); price != nil { // the input is valid
			prices[model] = *price
		} else {
			delete(prices, model)
		}
	}
	setTerms.Exec(tx, *cmp.Or(settings.Slots, &account.Slots), store.Encode(prices), account.ID)
	return Get(tx, account.ID)
}

// Update changes the gateway, key, model or preference of a Connection to those that are set in changes.
func Update(c *journal.Change, old, changes Connection) (Connection, error) {
	switch {
	case old.Gateway == "" && (changes.Gateway != "" || changes.Secret != ""):
		return old, op.Errorf(op.Invalid, "%s is the agent's own login, and has no gateway or key", old.Name).
			Next("add a gateway with `maia connection add`")
	case old.HasKey && changes.Secret == "" && cmp.Or(changes.Gateway, old.Gateway) != old.Gateway:
		return old, op.Errorf(op.Invalid, "the key of %s was given for another gateway, and is not sent to a new one", old.Name).
			Next("give the new gateway's key with --key-stdin")
	}
	update.Exec(c.Tx, cmp.Or(changes.Gateway, old.Gateway), cmp.Or(changes.Secret, old.Secret), cmp.Or(changes.Model, old.Model),
		changes.Default, old.ID)
	if changes.Gateway+changes.Secret != "" { // it is another account now
		clearHolds.Exec(c.Tx, old.ID)
	}
	c.Emit("connection.updated", old.ID, "")
	return Get(c.Tx, old.ID), nil
}

// Remove frees a Connection's name and key. Its row stays, for the Sessions that used it.
func Remove(c *journal.Change, id string) Connection {
	remove.Exec(c.Tx, id)
	admission.Unapprove(c.Tx, id)
	c.Emit("connection.removed", id, "")
	return Get(c.Tx, id)
}

func encodeList(list []string) []byte {
	if len(list) == 0 {
		return nil
	}
	return store.Encode(list)
}
