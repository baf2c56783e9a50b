package session

import (
	"context"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// attachment sends one viewer every stored record once and in order, with live records between them.
type attachment struct {
	*Service
	scope  scope
	viewer *viewer
	cursor int64
	send   func(op.Record) error
}

func (s *Service) attach(ctx context.Context, caller admission.Principal, in op.SessionAttachInput, send func(op.Record) error) error {
	sc, err := s.store.Read(ctx, func(tx *store.Tx) (scope, error) { return resolveScope(tx, caller, in.Session, in.Turn) })
	if err != nil {
		return err
	}
	v, leave := s.feed.subscribe(sc.head.ID)
	defer leave()
	changed, unwatch := s.store.Watch(Changed(sc.head.ID))
	defer unwatch()

	a := &attachment{s, sc, v, in.After, send}
	if err := a.catchUp(ctx); err != nil {
		return err
	}
	if err := send(op.Record{CaughtUp: true}); err != nil {
		return err
	}
	for {
		if !in.Stay || sc.turn != nil {
			settled, err := s.store.Read(ctx, func(tx *store.Tx) (bool, error) { return sc.reload(tx).settled(tx), nil })
			if err != nil {
				return err
			}
			if settled {
				return a.finish(ctx)
			}
		}
		if err := a.followUntil(ctx, changed); err != nil {
			return err
		}
	}
}

func (a *attachment) followUntil(ctx context.Context, changed <-chan struct{}) error {
	for {
		select {
		case <-a.viewer.ready:
			if err := a.drain(ctx); err != nil {
				return err
			}
		case <-changed:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// finish sends what is queued, and then what is committed but not published yet.
func (a *attachment) finish(ctx context.Context) error {
	if err := a.drain(ctx); err != nil {
		return err
	}
	return a.catchUp(ctx)
}

func (a *attachment) catchUp(ctx context.Context) error {
	for {
		page, err := a.store.Read(ctx, func(tx *store.Tx) (op.Page[op.Record], error) {
			return a.scope.records(tx, a.cursor, op.MaxViewerRecords), nil
		})
		if err != nil {
			return err
		}
		// Live text that was queued meanwhile may belong to an item that this page has finished.
		a.feed.dropLive(a.viewer)
		if err := a.deliver(page.Items); err != nil || page.Next == nil {
			return err
		}
	}
}

func (a *attachment) drain(ctx context.Context) error {
	records, overflowed := a.feed.take(a.viewer)
	if !overflowed {
		return a.deliver(records)
	}
	if err := a.send(op.Record{Resync: true}); err != nil {
		return err
	}
	return a.catchUp(ctx)
}

func (a *attachment) deliver(records []op.Record) error {
	for _, record := range records {
		repeated := record.Cursor != 0 && record.Cursor <= a.cursor
		if repeated || a.scope.turn != nil && !record.Gap && record.Turn != a.scope.turn.ID {
			continue
		}
		a.cursor = max(a.cursor, record.Cursor)
		if err := a.send(record); err != nil {
			return err
		}
	}
	return nil
}
