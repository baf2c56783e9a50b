package session

import (
	"context"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Activation names one launch of a Session's executor. The epoch fences off every earlier one.
type Activation struct {
	Session string
	Epoch   int64
}

// Orders are what an activation should be doing now. They are state, not messages, so a new Node reads the same ones.
type Orders struct {
	Activation
	// Handle is what the host recorded at the launch. It is nil until the executor may have been given anything.
	Handle []byte
	// Acked is the number of the last report that is committed.
	Acked int64
	// Turn is the running turn's ID, or empty.
	Turn      string
	Interrupt bool
	Unload    bool
	// Unsaved is the ID of an ended turn that has no snapshot yet, or empty.
	Unsaved string
	turn    int64
}

var (
	nextEpoch        = store.Scalar[int64](`UPDATE sessions SET epoch = epoch + 1 WHERE seq = ? RETURNING epoch`)
	insertActivation = store.SQL(`INSERT INTO activations (session, epoch) VALUES (?, ?)`)
	deleteActivation = store.SQL(`DELETE FROM activations WHERE session = ?`)
	setSnapshot      = store.SQL(`
		UPDATE turns SET snapshot = iif(id = ?2, ?3, '') WHERE session = ?1 AND snapshot IS NULL AND started_at > 0 AND (ended_at > 0 OR id = ?2)`)
	forgetSnapshot = store.SQL(`UPDATE turns SET snapshot = NULL WHERE seq = ?`)
	setHandle      = store.SQL(`UPDATE activations SET handle = ? WHERE session = ?`)
	selectLoaded   = store.Select(`SELECT id, title, containment, handle FROM activations CROSS JOIN sessions ON seq = session WHERE handle IS NOT NULL`,
		func(l *Loaded) store.Columns { return store.Columns{&l.ID, &l.Title, &l.Containment, &l.Handle} })
	selectOrders = store.Select(`
		SELECT s.id, a.epoch, handle, acked, coalesce(t.id, ''), coalesce(interrupt, 0), unloading, running_turn,
			coalesce((SELECT id FROM turns INDEXED BY turns_unsaved
				WHERE session = s.seq AND snapshot IS NULL AND started_at > 0 AND ended_at > 0 ORDER BY seq DESC LIMIT 1), '')
		FROM sessions s JOIN activations a ON a.session = s.seq LEFT JOIN turns t ON t.seq = running_turn WHERE s.id = ?`,
		func(o *Orders) store.Columns {
			return store.Columns{&o.Session, &o.Epoch, &o.Handle, &o.Acked, &o.Turn, &o.Interrupt, &o.Unload, &o.turn, &o.Unsaved}
		})
)

// OrdersFor returns the orders of a Session's activation, if it has one.
func OrdersFor(tx *store.Tx, session string) (Orders, bool) { return selectOrders.Find(tx, session) }

// Steers lists what the running turn has been sent and has not taken.
func (o Orders) Steers(tx *store.Tx) []Steer { return selectSteers.All(tx, o.turn) }

// Replies lists the answers to what this activation has asked in the running turn.
func (o Orders) Replies(tx *store.Tx) []Reply { return selectReplies.All(tx, o.turn, o.Epoch) }

// Loaded is a Session whose executor has been launched.
type Loaded struct {
	ID, Title   string
	Containment op.Containment
	Handle      []byte
}

// AllLoaded lists them.
func AllLoaded(tx *store.Tx) []Loaded { return selectLoaded.All(tx) }

// activate records the intent to launch.
func activate(c *journal.Change, head Head) {
	epoch := nextEpoch.One(c.Tx, head.Seq)
	insertActivation.Exec(c.Tx, head.Seq, epoch)
	c.Emit("activation.intended", head.ID, strconv.FormatInt(epoch, 10))
}

// current refuses an activation that has been replaced.
func current(tx *store.Tx, a Activation) (Head, Orders, error) {
	orders, found := OrdersFor(tx, a.Session)
	if !found || orders.Epoch != a.Epoch {
		return Head{}, orders, op.Errorf(op.Conflict, "activation %d of %s has ended", a.Epoch, a.Session)
	}
	return Get(tx, a.Session), orders, nil
}

// Launched records an activation's handle and credential. The host gives the executor nothing before this commits.
func Launched(c *journal.Change, a Activation, handle []byte, token, pluginDigest string) error {
	head, _, err := current(c.Tx, a)
	if err != nil {
		return err
	}
	setHandle.Exec(c.Tx, handle, head.Seq)
	if head.Containment != op.Uncontained {
		admission.Enroll(c.Tx, admission.Principal{Role: op.Role(head.Role), Actor: head.ID, Project: head.Project}, token)
	}
	c.Emit("activation.launched", head.ID, pluginDigest)
	return nil
}

// Exit is how an activation ended.
type Exit struct {
	// Failure is the cause, for a turn that was running. It is nil after an orderly unload.
	Failure *op.Failure
	// ReportsComplete means that every report the executor made has been accepted. Only then does the lack of a
	// "sent" report prove that the prompt never reached the agent.
	ReportsComplete bool
	// Retry allows a new activation for a turn whose prompt is proved unsent.
	Retry bool
	// Verified means that the kernel confirmed the end of every process.
	Verified bool
}

// Deactivate frees the slot of an activation whose processes have ended, and settles the turn that it had.
func (s *Service) Deactivate(c *journal.Change, a Activation, exit Exit) error {
	head, orders, err := current(c.Tx, a)
	if err != nil {
		return err
	}
	deleteActivation.Exec(c.Tx, head.Seq)
	setUnplaced.Exec(c.Tx, "", head.Seq)
	admission.Revoke(c.Tx, head.ID)
	proof := "unverified"
	if exit.Verified {
		proof = "verified"
	}
	c.Emit("activation.ended", head.ID, proof)
	c.Wake(Changed(head.ID))
	c.Wake(Queue)

	t, running := turnBySeq.Find(c.Tx, head.running)
	unsent := orders.Handle == nil || exit.ReportsComplete && !t.sent
	switch {
	case !running:
		return nil
	case t.interrupt:
		s.end(c, head, t, op.TurnInterrupted, nil)
	case t.parking:
		s.park(c, head, t)
	case unsent && exit.Retry:
		forgetSnapshot.Exec(c.Tx, t.seq)
		activate(c, head)
		return nil
	case unsent:
		s.end(c, head, t, op.TurnFailed, exit.Failure)
	default:
		s.end(c, head, t, op.TurnUnknown, lost(head, exit.Failure))
	}
	s.changed(c, head.Seq)
	return nil
}

// lost words the failure of a turn that may have done some of its work. Maia never sends such a turn again.
func lost(head Head, cause *op.Failure) *op.Failure {
	failure := &op.Failure{
		Reason: op.ExecutorLost, Message: "the executor ended in the middle of the turn",
		Hint: "see what was done with `maia session diff " + head.Short() + "`, then go on with `maia session send " + head.Short() + "`",
	}
	if cause != nil {
		failure.Message = cause.Message
	}
	return failure
}

// AwaitUnloaded returns once the activation that the Session has now, if any, is gone.
func (s *Service) AwaitUnloaded(ctx context.Context, id string) (Head, error) {
	var epoch int64
	return s.store.Await(ctx, Changed(id), func(tx *store.Tx) (Head, bool, error) {
		orders, live := OrdersFor(tx, id)
		if epoch == 0 {
			epoch = orders.Epoch
		}
		return Get(tx, id), !live || orders.Epoch != epoch, nil
	})
}
