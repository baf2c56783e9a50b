package journal

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const (
	receiptRow = `SELECT seq, at, actor, operation, command_id, 'hmac-sha256:' || lower(hex(input_digest)), subject, outcome, settles, standing_grant
		FROM receipts `
	eventRow       = `SELECT seq, at, type, subject, detail, receipt FROM events `
	newest         = `WHERE seq < ?1 ORDER BY seq DESC LIMIT ?2`
	newestAboutOne = `WHERE seq < ?1 AND subject = ?3 ORDER BY seq DESC LIMIT ?2`
)

func receiptColumns(r *op.Receipt) store.Columns {
	return store.Columns{&r.Seq, store.Time(&r.At), &r.Actor, &r.Operation, &r.CommandID, &r.InputDigest, &r.Subject, &r.Outcome, &r.Settles, &r.Grant}
}

func eventColumns(e *op.Event) store.Columns {
	return store.Columns{&e.Seq, store.Time(&e.At), &e.Type, &e.Subject, &e.Detail, &e.Receipt}
}

var (
	listReceipts      = store.Select(receiptRow+newest, receiptColumns)
	listReceiptsAbout = store.Select(receiptRow+newestAboutOne, receiptColumns)
	receiptBySeq      = store.Select(receiptRow+`WHERE seq = ?`, receiptColumns)
	receiptByCommand  = store.Select(receiptRow+`WHERE actor = ? AND command_id = ? ORDER BY settles DESC LIMIT 1`, receiptColumns)
	listEvents        = store.Select(eventRow+newest, eventColumns)
	listEventsAbout   = store.Select(eventRow+newestAboutOne, eventColumns)
	eventsFrom        = store.Select(eventRow+`WHERE seq >= ? ORDER BY seq LIMIT 256`, eventColumns)
	eventsOfType      = store.Select(eventRow+`WHERE seq > 0 AND type = ?`, eventColumns)
	nextEvent         = store.Scalar[int64](`SELECT coalesce(max(seq), 0) + 1 FROM events`)
)

// Receipts lists receipts, newest first.
func Receipts(tx *store.Tx, in op.JournalQuery) (op.Page[op.Receipt], error) {
	return list(tx, in, listReceipts, listReceiptsAbout, func(r op.Receipt) (op.Receipt, int64) { return r, r.Seq })
}

// Events lists events, newest first.
func Events(tx *store.Tx, in op.JournalQuery) (op.Page[op.Event], error) {
	return list(tx, in, listEvents, listEventsAbout, func(e op.Event) (op.Event, int64) { return e, e.Seq })
}

func list[T any](tx *store.Tx, in op.JournalQuery, all, about store.Query[T], entry func(T) (T, int64)) (op.Page[T], error) {
	before, err := store.Position(in.Paging, store.Newest)
	if err != nil {
		return op.Page[T]{}, err
	}
	if in.Subject == "" {
		return store.PageOf(in.Paging, all.All(tx, before, store.Fetch(in.Paging)), entry), nil
	}
	return store.PageOf(in.Paging, about.All(tx, before, store.Fetch(in.Paging), in.Subject), entry), nil
}

// Receipt finds a receipt by its number, or by the ID of one of the actor's commands.
func Receipt(tx *store.Tx, actor, ref string) (op.Receipt, error) {
	receipt, found := receiptBySeq.Find(tx, ref)
	if !found {
		receipt, found = receiptByCommand.Find(tx, actor, ref)
	}
	if !found {
		return receipt, op.Errorf(op.NotFound, "there is no receipt %.80q", ref).Next("list them with `maia receipt list`")
	}
	return receipt, nil
}

// OfType yields every kept event of one type. It reads them all.
func OfType(tx *store.Tx, eventType string) iter.Seq[op.Event] {
	return eventsOfType.Each(tx, eventType)
}

// Follow sends events from a sequence number on, or from the next one when it is zero, until the context ends.
func Follow(ctx context.Context, s *store.Store, from int64, send func(op.Event) error) error {
	for {
		events, err := Next(ctx, s, from)
		if err != nil {
			return err
		}
		for _, event := range events {
			if err := send(event); err != nil {
				return err
			}
			from = event.Seq + 1
		}
	}
}

// Next waits for one batch of what Follow sends.
func Next(ctx context.Context, s *store.Store, from int64) ([]op.Event, error) {
	events, err := s.Await(ctx, Appended, func(tx *store.Tx) ([]op.Event, bool, error) {
		if from == 0 {
			from = nextEvent.One(tx)
		}
		events := eventsFrom.All(tx, from)
		return events, len(events) > 0, nil
	})
	if err != nil {
		return nil, err
	}
	if last := events[0].Seq - 1; last >= from {
		gap := op.Event{Seq: last, At: events[0].At, Type: op.GapEvent, Subject: "node", Detail: fmt.Sprintf("events %d to %d were pruned", from, last)}
		events = slices.Insert(events, 0, gap)
	}
	return events, nil
}

var lastEventAt = store.Scalar[int64](`SELECT at FROM events WHERE seq = (SELECT max(seq) FROM events)`)

// LastEventAt is when the newest event was written.
func LastEventAt(tx *store.Tx) time.Time { return time.UnixMilli(lastEventAt.One(tx)) }
