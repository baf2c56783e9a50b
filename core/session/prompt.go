package session

import (
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Prompt is what a turn gives the agent.
type Prompt struct {
	Text   string
	Images []op.Blob
	// Summary replaces the start of Text in lists.
	Summary string
	// Hops is how many messages and prompts of Sessions led to it.
	Hops int
	// Class is a child's when hops or mail led to it, and otherwise a person's, unless it is given.
	Class Class
	Aim   Aim

	wake, byPerson, free bool
	// chain is the turn that it goes on with, and dueAt the Unix milliseconds before which it does not start.
	chain, dueAt int64
}

// Steer is text that a person added to a running turn.
type Steer struct{ ID, Text string }

var (
	insertPrompt = store.SQL(`INSERT INTO prompts (turn, summary, images, text) VALUES (?, ?, ?, ?)`)
	firstPrompt  = store.Scalar[string](`SELECT text FROM prompts WHERE turn = ?`)
	nextPrompt   = store.Select(`
		SELECT iif(continuation = '', text, continuation), iif(continuation = '', images, NULL)
		FROM turns JOIN prompts ON turn = seq WHERE id = ?`,
		func(p *Prompt) store.Columns { return store.Columns{&p.Text, store.JSON(&p.Images)} })
	insertBlob = store.SQL(`INSERT OR REPLACE INTO blobs (digest, media_type, bytes, stored_at) VALUES (?, ?, ?, ?)`)
	useBlob    = store.SQL(`INSERT OR IGNORE INTO blob_uses (turn, blob) VALUES (?, ?)`)
	selectBlob = store.Select(`SELECT digest, media_type, bytes FROM blobs WHERE digest = ?`,
		func(b *op.Blob) store.Columns { return store.Columns{&b.Digest, &b.MediaType, &b.Bytes} })
	insertSteer  = store.SQL(`INSERT INTO steers (turn, text) VALUES (?, ?)`)
	deleteSteer  = store.SQL(`DELETE FROM steers WHERE seq = ? AND turn = ?`)
	selectSteers = store.Select(`SELECT seq, text FROM steers WHERE turn = ? ORDER BY seq`,
		func(s *Steer) store.Columns { return store.Columns{&s.ID, &s.Text} })
	countSteers = store.Scalar[int](`SELECT count(*) FROM steers WHERE turn = ?`)
)

// PromptFor returns what to send for a turn: its prompt or, after it was parked, the answers that it waited for.
func PromptFor(tx *store.Tx, turn string) Prompt { return nextPrompt.One(tx, turn) }

// AddBlob records bytes that the host has stored.
func AddBlob(c *journal.Change, blob op.Blob) {
	insertBlob.Exec(c.Tx, blob.Digest, blob.MediaType, blob.Bytes, c.Now.UnixMilli())
	c.About(blob.Digest)
}

func (s *Service) compose(tx *store.Tx, head Head, text string, attached op.Attachments) (Prompt, error) {
	prompt := Prompt{Text: text}
	for _, digest := range attached.Attach {
		blob, found := selectBlob.Find(tx, digest)
		if !found {
			return prompt, op.Errorf(op.NotFound, "there is no blob %.80q", digest).Next("store the image with blob.put first")
		}
		prompt.Images = append(prompt.Images, blob)
	}
	if prompt.Images != nil {
		return prompt, s.require(tx, head, op.CanSeeImages)
	}
	return prompt, nil
}

// steer records text for the running turn. The host sends it only after the commit.
func (s *Service) steer(c *journal.Change, head Head, text string) (op.Accepted, error) {
	if countSteers.One(c.Tx, head.running) >= op.MaxSteers {
		return op.Accepted{}, op.Errorf(op.Full, "the turn has %d steers that the agent has not taken", op.MaxSteers).Next("wait for it to take them")
	}
	t := turnBySeq.One(c.Tx, head.running)
	insertSteer.Exec(c.Tx, t.seq, text)
	s.record(c.Tx, head, t, op.Record{Item: &op.Item{ID: store.NewID("steer"), Kind: op.PromptItem, Text: text}})
	c.Emit("turn.steered", head.ID, t.ID)
	return changed(c.Tx, head.Seq).acceptedTurn(t.ID), nil
}

// settleSteers queues the steers that came too late for a completed turn. After any other end, the person who reads
// why decides what comes next, and the agent may have seen them.
func (s *Service) settleSteers(c *journal.Change, head Head, t turn, state op.TurnState) {
	for _, steer := range selectSteers.All(c.Tx, t.seq) {
		deleteSteer.Exec(c.Tx, steer.ID, t.seq)
		if state == op.TurnCompleted {
			s.enqueue(c, head, Prompt{Text: steer.Text})
		}
	}
}
