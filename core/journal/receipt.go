package journal

import (
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Command identifies one call that writes.
type Command struct {
	Actor, ID, Operation string
	InputDigest          []byte
}

// Past is what became of a command that was seen before.
type Past struct {
	InputDigest []byte
	Outcome     op.Outcome
	Result      []byte // the JSON of its result, or of its error
}

// Intent is an effect that has begun.
type Intent struct {
	Command
	Receipt int64
	Subject string
}

var (
	insertReceipt = store.SQL(`
		INSERT INTO receipts (at, actor, command_id, operation, input_digest, subject, outcome, settles, result)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	selectPast = store.Select(`
		SELECT input_digest, outcome, result FROM receipts WHERE actor = ? AND command_id = ? ORDER BY settles DESC LIMIT 1`,
		func(p *Past) store.Columns { return store.Columns{&p.InputDigest, &p.Outcome, &p.Result} })
	insertIntent  = store.SQL(`INSERT INTO intents (receipt) VALUES (?)`)
	deleteIntent  = store.SQL(`DELETE FROM intents WHERE receipt = ?`)
	selectIntents = store.Select(`
		SELECT actor, command_id, operation, input_digest, seq, subject FROM intents CROSS JOIN receipts ON seq = receipt`,
		func(i *Intent) store.Columns {
			return store.Columns{&i.Actor, &i.ID, &i.Operation, &i.InputDigest, &i.Receipt, &i.Subject}
		})
)

// Recall finds the latest receipt of a command.
func Recall(tx *store.Tx, command Command) (Past, bool) {
	return selectPast.Find(tx, command.Actor, command.ID)
}

// Prove writes the receipt of a command that this change applies.
func (c *Change) Prove(command Command, result []byte) { c.append(command, op.Applied, 0, result) }

// Intend writes the receipt of an effect that is about to be carried out.
func (c *Change) Intend(command Command) Intent {
	c.append(command, op.Intended, 0, nil)
	insertIntent.Exec(c.Tx, c.receipt)
	return Intent{command, c.receipt, c.subject}
}

// Settle appends the outcome of an effect.
func (c *Change) Settle(intent Intent, outcome op.Outcome, result []byte) {
	c.About(intent.Subject)
	c.append(intent.Command, outcome, intent.Receipt, result)
	deleteIntent.Exec(c.Tx, intent.Receipt)
}

// Abandon settles as unknown every intent that a former Node left open.
func (c *Change) Abandon() {
	for _, intent := range selectIntents.All(c.Tx) {
		unknown := op.Errorf(op.OutcomeUnknown, "the Node stopped during %s, so its outcome is unknown", intent.Operation).
			Next("look at %s; to finish the job, run the command again, with no command ID or a new one", intent.Subject)
		c.Settle(intent, op.EffectUnknown, store.Encode(unknown))
	}
	c.receipt = 0 // what else this change does is the Node's own work
}

func (c *Change) append(command Command, outcome op.Outcome, settles int64, result []byte) {
	c.receipt = insertReceipt.Exec(c.Tx, c.Now.UnixMilli(), command.Actor, command.ID, command.Operation,
		command.InputDigest, c.subject, outcome, settles, result)
}
