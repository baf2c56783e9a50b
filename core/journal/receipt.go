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
	Note    []byte
	Grant   string
}

var (
	insertReceipt = store.SQL(`
		INSERT INTO receipts (seq, link, at, actor, command_id, operation, input_digest, subject, outcome, settles, result, standing_grant)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	selectPast = store.Select(`
		SELECT input_digest, outcome, result FROM receipts WHERE actor = ? AND command_id = ? ORDER BY settles DESC LIMIT 1`,
		func(p *Past) store.Columns { return store.Columns{&p.InputDigest, &p.Outcome, &p.Result} })
	insertIntent  = store.SQL(`INSERT INTO intents (receipt, note) VALUES (?, ?)`)
	oldestIntent  = store.Scalar[int64](`SELECT coalesce(min(receipt), ?) FROM intents`)
	deleteIntent  = store.SQL(`DELETE FROM intents WHERE receipt = ?`)
	selectIntents = store.Select(`
		SELECT actor, command_id, operation, input_digest, seq, subject, note, standing_grant FROM intents CROSS JOIN receipts ON seq = receipt`,
		func(i *Intent) store.Columns {
			return store.Columns{&i.Actor, &i.ID, &i.Operation, &i.InputDigest, &i.Receipt, &i.Subject, &i.Note, &i.Grant}
		})
)

// Recall finds the latest receipt of a command.
func Recall(tx *store.Tx, command Command) (Past, bool) {
	return selectPast.Find(tx, command.Actor, command.ID)
}

// Prove writes the receipt of a command that this change applies.
func (c *Change) Prove(command Command, result []byte) { c.append(command, op.Applied, 0, result) }

// Intend writes the receipt of an effect that is about to be carried out.
func (c *Change) Intend(command Command, note []byte) Intent {
	c.append(command, op.Intended, 0, nil)
	insertIntent.Exec(c.Tx, c.receipt, note)
	return Intent{command, c.receipt, c.subject, note, c.grant}
}

// Settle appends the outcome of an effect.
func (c *Change) Settle(intent Intent, outcome op.Outcome, result []byte) {
	c.About(intent.Subject)
	c.Under(intent.Grant)
	c.append(intent.Command, outcome, intent.Receipt, result)
	deleteIntent.Exec(c.Tx, intent.Receipt)
}

// Intents lists the effects that are not settled.
func Intents(tx *store.Tx) []Intent { return selectIntents.All(tx) }

// PruneReceipts is ReceiptChain.Prune, but spares an effect that is under way.
func PruneReceipts(tx *store.Tx, floor int64, batch int) (more bool) {
	return ReceiptChain.Prune(tx, min(floor, oldestIntent.One(tx, floor)), batch)
}

func (c *Change) append(command Command, outcome op.Outcome, settles int64, result []byte) {
	at := ReceiptChain.extend(c.Tx, chained{
		numbers: [2]int64{c.Now.UnixMilli(), settles},
		texts:   [8]string{command.Actor, command.ID, command.Operation, string(command.InputDigest), c.subject, string(outcome), string(result), c.grant},
	})
	c.receipt = insertReceipt.Exec(c.Tx, at.Seq, at.Link, c.Now.UnixMilli(), command.Actor, command.ID, command.Operation,
		command.InputDigest, c.subject, outcome, settles, result, c.grant)
}
