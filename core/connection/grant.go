package connection

import (
	"slices"
	"strconv"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	insertGrant = store.SQL(`INSERT OR IGNORE INTO grants (audience, connection) VALUES (?, ?)`)
	deleteGrant = store.Scalar[bool](`DELETE FROM grants WHERE audience = ? AND connection = ? RETURNING 1`)
	setPooled   = store.SQL(`UPDATE grants SET pooled = 1 WHERE audience = ? AND connection = ?`)
	clearPool   = store.SQL(`UPDATE grants SET pooled = 0 WHERE audience = ?`)
	audiences   = store.Scalar[string](`
		SELECT coalesce('workspace ' || w.name, 'project ' || p.name) AS label
		FROM grants LEFT JOIN workspaces w ON w.id = audience LEFT JOIN projects p ON p.id = audience WHERE connection = ? AND label IS NOT NULL`)
	grantedTo = store.Select(row+`
		WHERE ?1 IN ('', executor) AND NOT removed AND id IN (SELECT connection FROM grants WHERE audience IN (?2, ?3) AND pooled >= ?4)
		ORDER BY preference DESC`, columns)
)

// Grant lets a Workspace or a Project, given by its ID, use a Connection.
func Grant(c *journal.Change, audience, id string) {
	insertGrant.Exec(c.Tx, audience, id)
	c.Emit("connection.granted", id, audience)
}

// Revoke takes a grant back.
func Revoke(c *journal.Change, audience string, account Connection) error {
	if !deleteGrant.One(c.Tx, audience, account.ID) {
		return op.Errorf(op.NotFound, "%s has no such grant", account.Name).Next("see `maia connection show %s`", account.Name)
	}
	c.Emit("connection.revoked", account.ID, audience)
	return nil
}

// Pool makes some Connections the only ones that are chosen among for an audience, for their executors.
func Pool(c *journal.Change, audience string, members []Connection) {
	clearPool.Exec(c.Tx, audience)
	for _, member := range members {
		Grant(c, audience, member.ID)
		setPooled.Exec(c.Tx, audience, member.ID)
	}
	c.Emit("connection.pooled", audience, strconv.Itoa(len(members)))
}

// Candidates returns the accounts to choose among for a Project, which may not be registered yet: its pool, or else its
// Workspace's, or else all that serve it. With no executor named, it is that of the first.
func Candidates(tx *store.Tx, projectID, executor string) (accounts []Connection, pooled bool) {
	workspace := project.WorkspaceOf(tx, projectID)
	if accounts = grantedTo.All(tx, executor, projectID, "", true); accounts == nil {
		accounts = grantedTo.All(tx, executor, workspace, "", true)
	}
	if pooled = accounts != nil; !pooled {
		accounts = grantedTo.All(tx, executor, projectID, workspace, false)
	}
	return slices.DeleteFunc(slices.Clone(accounts), func(c Connection) bool { return c.Executor != accounts[0].Executor }), pooled
}

// CheckGranted refuses a Connection that does not serve a Project.
func CheckGranted(tx *store.Tx, projectID string, account Connection) error {
	granted := grantedTo.All(tx, account.Executor, projectID, project.WorkspaceOf(tx, projectID), false)
	if slices.ContainsFunc(granted, func(c Connection) bool { return c.ID == account.ID }) {
		return nil
	}
	return op.Errorf(op.Denied, "the Connection %s does not serve this Project", account.Name).
		Next("run `maia connection grant %s` with --workspace NAME or --project NAME", account.Name)
}
