package session

import (
	"context"
	"strconv"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	snapshotOwed = store.Scalar[bool](`
		SELECT 1 FROM turns JOIN activations USING (session) WHERE seq = ? AND snapshot IS NULL AND started_at > 0 AND ended_at > 0`)
	nextExpired  = store.Scalar[int64](`SELECT session FROM turns WHERE kept = 'summary' AND snapshot <> '' AND session > ? ORDER BY session LIMIT 1`)
	expiredTurns = store.Scalar[string](`SELECT id FROM turns INDEXED BY turns_expired WHERE kept = 'summary' AND snapshot <> '' AND session = ?`)
	dropSnapshot = store.SQL(`UPDATE turns SET snapshot = '' WHERE id = ?`)
)

// RecordSnapshot notes the worktree as a turn left it. An empty commit says that it could not be saved.
func RecordSnapshot(tx *store.Tx, head Head, turn, commit string) {
	setSnapshot.Exec(tx, head.Seq, turn, commit)
	tx.Wake(Changed(head.ID))
}

// AwaitSnapshot returns an ended turn once it has its snapshot. It is op.NotFound when there will be none.
func (s *Service) AwaitSnapshot(ctx context.Context, head Head, ref string) (op.Turn, error) {
	return s.store.Await(ctx, Changed(head.ID), func(tx *store.Tx) (op.Turn, bool, error) {
		t, err := resolveTurn(tx, head, ref)
		switch {
		case err != nil:
		case !t.State.Ended():
			err = op.Errorf(op.Conflict, "turn %d has not ended", t.Number).Next("wait with `maia session wait %s`", head.Short())
		case t.kept == "summary":
			err = op.Errorf(op.NotFound, "the snapshot of turn %d has expired", t.Number).Next("see the work with `maia session diff %s`", head.Short())
		case snapshotOwed.One(tx, t.seq):
			return t.Turn, false, nil
		case t.Snapshot == "":
			err = op.Errorf(op.NotFound, "turn %d has no snapshot", t.Number).Next("see the work with `maia session diff %s`", head.Short())
		}
		return t.Turn, true, err
	})
}

// AwaitSaved returns once a Session that is at rest owes no snapshot.
func (s *Service) AwaitSaved(ctx context.Context, caller admission.Principal, target op.SessionTarget) error {
	head, err := s.store.Read(ctx, func(tx *store.Tx) (Head, error) { return Target(tx, caller, target) })
	if err != nil {
		return err
	}
	_, err = s.store.Await(ctx, Changed(head.ID), func(tx *store.Tx) (op.None, bool, error) {
		orders, _ := OrdersFor(tx, head.ID)
		return op.None{}, orders.Unsaved == "" || !Get(tx, head.ID).Turnless(), nil
	})
	return err
}

// Expired is the turns of one Session whose trace is gone, and whose snapshots are still held.
type Expired struct {
	Work
	Turns []string
}

// NextExpired returns those of the first Session after this one. It has no Turns when there are no more.
func NextExpired(tx *store.Tx, after Head) Expired {
	seq, found := nextExpired.Find(tx, after.Seq)
	if !found {
		return Expired{}
	}
	return Expired{WorkOf(tx, headBySeq.One(tx, seq)), expiredTurns.All(tx, seq)}
}

// Forget notes that the snapshots are no longer held.
func (e Expired) Forget(c *journal.Change) {
	for _, id := range e.Turns {
		dropSnapshot.Exec(c.Tx, id)
	}
	c.Emit("snapshots.expired", e.ID, strconv.Itoa(len(e.Turns)))
}
