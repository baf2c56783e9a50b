package session

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

type recordKind string

const (
	promptRecord   recordKind = "prompt" // its text is the turn's prompt
	itemRecord     recordKind = "item"
	approvalRecord recordKind = "approval"
	endedRecord    recordKind = "ended" // it stands for the turn's final row
)

// maxPageBytes ends a page of large items early.
const maxPageBytes = 4 << 20

type storedRecord struct {
	seq, turn int64
	turnID    string
	at        time.Time
	kind      recordKind
	label     op.ItemKind
	bytes     int
	digest    []byte
	body      []byte // a Record with its Item or its Approval; nil once purged
	purged    bool
}

const recordRow = `
	SELECT r.seq, turn, t.id, at, kind, label, bytes, digest, body, kept <> 'content' FROM records r CROSS JOIN turns t ON t.seq = turn `

func recordColumns(r *storedRecord) store.Columns {
	return store.Columns{&r.seq, &r.turn, &r.turnID, store.Time(&r.at), &r.kind, &r.label, &r.bytes, &r.digest, &r.body, &r.purged}
}

var (
	insertRecord     = store.SQL(`INSERT INTO records (session, turn, at, kind, label, bytes, digest, body) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`)
	recordBySeq      = store.Select(recordRow+`WHERE r.seq = ?`, recordColumns)
	recordsOfSession = store.Select(recordRow+`WHERE r.session = ? AND r.seq > ? ORDER BY r.seq`, recordColumns)
	recordsOfTurn    = store.Select(recordRow+`WHERE turn = ? AND r.seq > ? ORDER BY r.seq`, recordColumns)
	prunedTo         = store.Scalar[int64](`SELECT pruned_to FROM sessions WHERE seq = ?`)
)

// record appends an item or an approval to a Session's timeline.
func (s *Service) record(tx *store.Tx, head Head, t turn, body op.Record) (cursor int64) {
	r := storedRecord{turn: t.seq, turnID: t.ID, kind: approvalRecord, label: op.QuestionItem, body: store.Encode(body)}
	if body.Item != nil {
		r.kind, r.label = itemRecord, body.Item.Kind
	}
	return s.append(tx, head, r, body)
}

// recordTurn appends the start or the end of a turn.
func (s *Service) recordTurn(tx *store.Tx, head Head, t turn, kind recordKind) {
	s.append(tx, head, storedRecord{turn: t.seq, turnID: t.ID, kind: kind, label: op.PromptItem}, op.Record{})
}

// append stores a record, and shows it to the Session's viewers after the commit.
func (s *Service) append(tx *store.Tx, head Head, r storedRecord, body op.Record) (cursor int64) {
	content := r.content(tx)
	r.at, r.bytes, r.digest = tx.Now, len(content), recordDigest(s.host.Key, content)
	r.seq = insertRecord.Exec(tx, head.Seq, r.turn, r.at.UnixMilli(), r.kind, r.label, r.bytes, r.digest, r.body)
	shown := r.around(tx, body)
	tx.After(func() { s.feed.publish(head.ID, shown) })
	return r.seq
}

// content is what the record's digest covers.
func (r storedRecord) content(tx *store.Tx) []byte {
	if r.kind == promptRecord {
		return []byte(firstPrompt.One(tx, r.turn))
	}
	return r.body
}

func (r storedRecord) expand(tx *store.Tx) op.Record {
	var body op.Record
	if r.body != nil {
		tx.Decode(r.body, &body)
	}
	return r.around(tx, body)
}

// around completes a record from its trace, and from the rows that a start or an end stands for.
func (r storedRecord) around(tx *store.Tx, record op.Record) op.Record {
	record.Cursor, record.At, record.Turn = r.seq, r.at, r.turnID
	if r.kind == endedRecord {
		record.Ended = turnBySeq.One(tx, r.turn).withReply(tx)
		return record
	}
	record.Bytes, record.Digest = r.bytes, "hmac-sha256:"+hex.EncodeToString(r.digest)
	if r.purged {
		record.Content, record.Item = op.ContentUnavailable, &op.Item{Kind: r.label}
	} else if r.kind == promptRecord {
		record.Item = &op.Item{ID: r.turnID, Kind: op.PromptItem, Text: firstPrompt.One(tx, r.turn)}
	}
	return record
}

func (t turn) withReply(tx *store.Tx) *op.Turn {
	if reply, found := recordBySeq.Find(tx, t.reply); found {
		t.Reply = cmp.Or(reply.expand(tx).Item, &op.Item{}).Text
	}
	t.Check = checkOf.One(tx, t.seq)
	return &t.Turn
}

// scope is a Session, or one of its turns.
type scope struct {
	head Head
	turn *turn
}

func resolveScope(tx *store.Tx, caller admission.Principal, session, turnRef string) (scope, error) {
	head, err := Resolve(tx, caller, session)
	if err != nil || turnRef == "" {
		return scope{head: head}, err
	}
	t, err := resolveTurn(tx, head, turnRef)
	return scope{head, &t}, err
}

func (sc scope) reload(tx *store.Tx) scope {
	sc.head = headBySeq.One(tx, sc.head.Seq)
	if sc.turn != nil {
		sc.turn = new(turnBySeq.One(tx, sc.turn.seq))
	}
	return sc
}

// settled reports whether nothing more will happen in the scope until someone acts.
func (sc scope) settled(tx *store.Tx) bool {
	if sc.turn == nil {
		return sc.head.Settled(tx)
	}
	return sc.head.atRest() || sc.turn.State.Ended()
}

func (sc scope) records(tx *store.Tx, after int64, limit int) op.Page[op.Record] {
	rows := recordsOfSession.Each(tx, sc.head.Seq, after)
	if sc.turn != nil {
		rows = recordsOfTurn.Each(tx, sc.turn.seq, after)
	}
	var page op.Page[op.Record]
	size := 0
	if gone := prunedTo.One(tx, sc.head.Seq); gone > after && (sc.turn == nil || sc.turn.kept == "summary") {
		page.Items, after = append(page.Items, op.Record{Cursor: gone, Gap: true}), gone
	}
	for row := range rows {
		if len(page.Items) == limit || size > maxPageBytes {
			page.Next = new(strconv.FormatInt(after, 10))
			break
		}
		record := row.expand(tx)
		page.Items, size, after = append(page.Items, record), size+weight(record), record.Cursor
	}
	return page
}

func log(tx *store.Tx, caller admission.Principal, in op.SessionLogInput) (page op.Page[op.Record], err error) {
	sc, err := resolveScope(tx, caller, in.Session, in.Turn)
	if err != nil {
		return page, err
	}
	after, err := store.Position(in.Paging, 0)
	if err != nil {
		return page, err
	}
	return sc.records(tx, after, store.Fetch(in.Paging)-1), nil
}

// weight is about how much memory a record holds.
func weight(r op.Record) (size int) {
	for _, item := range []*op.Item{r.Item, r.Began} {
		if item != nil {
			size += len(item.Text) + len(item.Command) + len(item.Arguments) + 128*len(item.Files)
		}
	}
	if r.Delta != nil {
		size += len(r.Delta.Text)
	}
	if r.Approval != nil {
		size += len(r.Approval.Text) + len(r.Approval.Answer)
	}
	if r.Ended != nil {
		size += len(r.Ended.Reply)
	}
	return size
}
