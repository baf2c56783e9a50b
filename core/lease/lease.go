// Package lease keeps advisory locks and ports. Nothing enforces one: agents take them so as not to collide.
package lease

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// The ports that "port" picks from. They are below the ephemeral range, and above those of listeners and sandboxes.
const firstPort, lastPort = 29000, 29999

type lease struct {
	op.Lease
	seq int64
}

const row = `SELECT seq, name, session, since FROM leases `

func columns(l *lease) store.Columns {
	return store.Columns{&l.seq, &l.Name, &l.Session, store.Time(&l.Since)}
}

var (
	insert    = store.SQL(`INSERT INTO leases (scope, name, session, since) VALUES (?, ?, ?, ?)`)
	remove    = store.SQL(`DELETE FROM leases WHERE seq = ?`)
	byName    = store.Select(row+`WHERE scope = ? AND name = ?`, columns)
	ofSession = store.Select(row+`WHERE session = ?`, columns)
	listAfter = store.Select(row+`WHERE seq > ? ORDER BY seq LIMIT ?`, columns)
)

// Follower ends a Session's leases once it has ended, and its last turn too.
func Follower() session.Follower {
	return session.Follower{Changed: func(c *journal.Change, head session.Head) {
		if head.Ended() && head.Active() == 0 {
			EndAll(c, head.ID)
		}
	}}
}

// EndAll ends the leases of one Session.
func EndAll(c *journal.Change, holder string) {
	for _, l := range ofSession.All(c.Tx, holder) {
		l.end(c)
	}
}

// Register serves the operations on leases.
func Register(r *registry.Registry) {
	r.Command(op.LeaseTake, take)
	r.Command(op.LeaseRelease, release)
	r.Query(op.LeaseList, func(tx *store.Tx, _ admission.Principal, in op.Paging) (op.Page[op.Lease], error) {
		after, err := store.Position(in, 0)
		return store.PageOf(in, listAfter.All(tx, after, store.Fetch(in)), func(l lease) (op.Lease, int64) { return l.Lease, l.seq }), err
	})
}

func (l lease) end(c *journal.Change) {
	remove.Exec(c.Tx, l.seq)
	c.Emit("lease.released", l.Session, l.Name)
}

// identify returns the holder, and the name in its one form with the scope that it is unique in.
func identify(tx *store.Tx, caller admission.Principal, in op.LeaseInput) (holder session.Head, scope, name string, err error) {
	switch {
	case caller.Session() != "" && in.Session != "":
		err = op.Errorf(op.Invalid, "a Session holds only its own leases").Next("leave out session")
	case caller.Session() != "":
		holder = session.Get(tx, caller.Session())
	case in.Session == "":
		err = op.Errorf(op.Invalid, "a lease belongs to a Session").Next("name it with --session")
	default:
		holder, err = session.Resolve(tx, caller, in.Session)
	}
	name = strings.ToLower(strings.TrimSpace(in.Name))
	number, isPort := strings.CutPrefix(name, "port:")
	if !isPort {
		return holder, holder.Project, name, cmp.Or(err, op.ValidateName(cmp.Or(name, in.Name)))
	}
	port, bad := strconv.ParseUint(strings.TrimSpace(number), 10, 16)
	if bad != nil || port == 0 {
		err = cmp.Or[error](err, op.Errorf(op.Invalid, "%.40q is not a port", number).Next("give one from 1 to 65535, or just port for any"))
	}
	return holder, "", "port:" + strconv.FormatUint(port, 10), err
}

func take(c *journal.Change, caller admission.Principal, in op.LeaseInput) (op.Lease, error) {
	holder, scope, name, err := identify(c.Tx, caller, in)
	if err != nil {
		return op.Lease{}, err
	}
	c.About(holder.ID)
	if name == "port" {
		scope, name = "", freePort(c.Tx)
	}
	switch held, taken := byName.Find(c.Tx, scope, name); {
	case holder.Ended():
		return op.Lease{}, holder.CheckTakesWork(c.Tx)
	case taken && held.Session == holder.ID:
		return held.Lease, nil
	case taken:
		if _, err := session.ResolvePeer(c.Tx, caller, held.Session); err != nil {
			held.Session = "another Session"
		}
		return op.Lease{}, op.Errorf(op.Conflict, "%s is leased to %s", name, held.Session).Next("use another, or ask its holder with `maia message send`")
	case len(ofSession.All(c.Tx, holder.ID)) >= op.MaxLeases:
		return op.Lease{}, op.Errorf(op.Full, "a Session holds at most %d leases", op.MaxLeases).Next("give one up with `maia lease release`")
	}
	insert.Exec(c.Tx, scope, name, holder.ID, c.Now.UnixMilli())
	c.Emit("lease.taken", holder.ID, name)
	return op.Lease{Name: name, Session: holder.ID, Since: c.Now}, nil
}

// freePort returns the last one when all are taken, which is then refused as any other would be.
func freePort(tx *store.Tx) (name string) {
	for port := firstPort; port <= lastPort; port++ {
		if name = "port:" + strconv.Itoa(port); byName.One(tx, "", name).seq == 0 {
			break
		}
	}
	return name
}

func release(c *journal.Change, caller admission.Principal, in op.LeaseInput) (op.None, error) {
	holder, scope, name, err := identify(c.Tx, caller, in)
	if err != nil {
		return op.None{}, err
	}
	held := byName.One(c.Tx, scope, name)
	if held.Session != holder.ID {
		return op.None{}, op.Errorf(op.NotFound, "the Session holds no lease %q", name).Next("give the name that taking it returned")
	}
	held.end(c)
	return op.None{}, nil
}
