package session

import (
	"strconv"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
)

var (
	setUnplaced = store.SQL(`UPDATE sessions SET unplaced = ? WHERE seq = ?`)
	allUnplaced = store.Select(headRow+`WHERE seq IN (SELECT session FROM activations) AND running_turn <> 0 AND unplaced <> ''`, headColumns)
	// One that is on its way out already will make the room.
	retireIdlest = store.SQL(`
		UPDATE activations SET retiring = 1 WHERE session = (
			SELECT session FROM activations CROSS JOIN sessions ON seq = session
			WHERE placement = ? AND NOT running_turn AND NOT next_turn AND phase = '' ORDER BY retiring DESC, idle_since LIMIT 1)`)
)

// AwaitMachine records why an activation has no machine yet, or with no reason that it has one.
func AwaitMachine(c *journal.Change, a Activation, reason string) error {
	head, _, err := current(c.Tx, a)
	if err == nil {
		setUnplaced.Exec(c.Tx, reason, head.Seq)
		event := "activation.unplaced"
		if reason == "" {
			event = "activation.placed"
		}
		c.Emit(event, head.ID, strconv.FormatInt(a.Epoch, 10))
		c.Wake(Changed(head.ID))
		c.Wake(Queue) // the Node may be draining
		if head.OnHold {
			requeueUnplaced(c, false)
		}
	}
	return err
}

// requeueUnplaced takes back the turns that have no machine and are on hold, or all of them. None may ever come.
func requeueUnplaced(c *journal.Change, all bool) {
	for _, head := range allUnplaced.All(c.Tx) {
		if all || head.OnHold {
			pause(c, head, turnBySeq.One(c.Tx, head.running))
		}
	}
}

// MakeRoom unloads the activation that has been idle longest on a placement's machines.
func MakeRoom(tx *store.Tx, placement string) {
	retireIdlest.Exec(tx, placement)
	tx.Wake(Queue)
}

// IsCurrent reports whether an activation has not ended.
func IsCurrent(tx *store.Tx, a Activation) bool {
	_, _, err := current(tx, a)
	return err == nil
}
