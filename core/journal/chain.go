package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"

	"github.com/maiaos/maia/core/store"
)

// Position is a record of a chain, with the link that commits to it and to all before it.
type Position struct {
	Seq  int64  `json:"seq"`
	Link []byte `json:"link"`
}

// Chain is one of the two sequences. Each record's link is the SHA-256 of the link before it and of its own fields.
type Chain struct {
	Name  string
	head  *store.Memo[Position]
	ends  [2]store.Query[Position] // first and last
	at    store.Query[Position]
	walk  store.Query[chained]
	prune *store.Statement
}

// chained is a record as its link sees it: its numbers, and then its texts, in the order of its columns.
type chained struct {
	Position
	numbers [2]int64
	texts   [8]string
}

func newChain(table, columns string) *Chain {
	position := func(rest string) store.Query[Position] {
		return store.Select(`SELECT seq, link FROM `+table+` WHERE seq = `+rest, func(p *Position) store.Columns { return store.Columns{&p.Seq, &p.Link} })
	}
	return &Chain{
		Name: table, head: new(store.Memo[Position]), at: position(`?`),
		ends: [2]store.Query[Position]{position(`(SELECT min(seq) FROM ` + table + `)`), position(`(SELECT max(seq) FROM ` + table + `)`)},
		walk: store.Select(`SELECT seq, link, `+columns+` FROM `+table+` WHERE seq >= ? ORDER BY seq`, func(r *chained) store.Columns {
			t := &r.texts
			return store.Columns{&r.Seq, &r.Link, &r.numbers[0], &r.numbers[1], &t[0], &t[1], &t[2], &t[3], &t[4], &t[5], &t[6], &t[7]}
		}),
		prune: store.SQL(`DELETE FROM ` + table + ` WHERE seq < min(?1, (SELECT min(seq) FROM ` + table + `) + ?2)`),
	}
}

// The chains.
var (
	ReceiptChain = newChain("receipts", `at, settles, actor, command_id, operation, input_digest, subject, outcome, coalesce(result, ''), standing_grant`)
	EventChain   = newChain("events", `at, receipt, type, subject, detail, '', '', '', '', ''`)
)

func (r chained) link(previous []byte) []byte {
	message := append(make([]byte, 0, 512), previous...)
	for _, number := range [...]int64{r.Seq, r.numbers[0], r.numbers[1]} {
		message = binary.BigEndian.AppendUint64(message, uint64(number))
	}
	for _, text := range r.texts {
		message = append(binary.BigEndian.AppendUint32(message, uint32(len(text))), text...)
	}
	sum := sha256.Sum256(message)
	return sum[:]
}

// extend returns the place of the next record. The head is read once for each batch.
func (c *Chain) extend(tx *store.Tx, next chained) Position {
	head := c.head.Get(tx, c.Last)
	next.Seq = head.Seq + 1
	*head = Position{next.Seq, next.link(head.Link)}
	return *head
}

// First returns the oldest record that is kept.
func (c *Chain) First(tx *store.Tx) Position { return c.ends[0].One(tx) }

// Last returns the newest record.
func (c *Chain) Last(tx *store.Tx) Position { return c.ends[1].One(tx) }

// Holds reports whether the chain has this very position. Every chain has the empty one.
func (c *Chain) Holds(tx *store.Tx, p Position) bool {
	return string(c.at.One(tx, p.Seq).Link) == string(p.Link)
}

// Prune deletes up to batch of the oldest records before floor, and reports whether more are left. The record at the
// floor stays, so the sequence never starts again.
func (c *Chain) Prune(tx *store.Tx, floor int64, batch int) (more bool) {
	c.prune.Exec(tx, floor, batch)
	first := c.First(tx).Seq
	return first != 0 && first < floor
}

func (c *Chain) from(tx *store.Tx, seq int64) iter.Seq[chained] { return c.walk.Each(tx, seq) }
