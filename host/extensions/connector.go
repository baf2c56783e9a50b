package extensions

import (
	"cmp"
	"context"
	"time"

	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// feed commits a connector's events in their order, as its own calls of event.ingest.
func (r *runner) feed(ctx context.Context, events []op.NewEvent, fed *op.Fed) error {
	for _, event := range events {
		result, err := r.registry.Handle(ctx, registry.Request{
			Operation: op.EventIngest.Name, Token: r.Service.Token(r.Instance),
			Decode: func(input any, _ int64) error {
				input.(*op.EventIngestInput).NewEvent = event
				return nil
			},
		})
		if err != nil {
			return err
		}
		if ingested, _ := wire.Unmarshal[op.Ingested](result); ingested.Repeated { // the registry encoded it
			fed.Repeated++
		} else {
			fed.Stored++
		}
	}
	return nil
}

func (r *runner) pollLoop() {
	for wanted := r.Interval() > 0 && !r.PollOnRequest; wanted; {
		pause := r.Interval()
		if polled, err := r.poll(r.alive, new(op.Fed)); err == nil && polled.WaitSeconds > 0 {
			pause = max(pause, time.Duration(polled.WaitSeconds)*time.Second)
		} else if err == nil && polled.More {
			pause = firstPause
		}
		wanted = r.sleep(pause)
	}
}

// poll moves the cursor only once every event is committed, so a crash repeats a poll and loses nothing.
func (r *runner) poll(ctx context.Context, fed *op.Fed) (polled abi.Polled, err error) {
	release, err := acquire(ctx, r.polling)
	if err != nil {
		return polled, err
	}
	defer release()
	defer func() { err = r.note(err) }()
	cursor, err := store.Read(ctx, r.machine.Store, func(tx *store.Tx) (string, error) { return extension.PollCursor(tx, r.ID), nil })
	if err != nil {
		return polled, err
	}
	reply, err := r.call(ctx, abi.Request{Poll: &abi.Poll{Cursor: cursor}})
	if err != nil {
		return polled, err
	}
	polled = *reply.Poll
	if err := r.feedPatiently(ctx, polled.Events, fed); err != nil || cmp.Or(polled.Cursor, cursor) == cursor {
		return polled, err
	}
	return polled, r.machine.Store.Write(ctx, func(tx *store.Tx) error {
		extension.SetPollCursor(tx, r.ID, polled.Cursor)
		return r.alive.Err() // a later runner may have moved it on
	})
}

// feedPatiently waits out the source's rate cap, and lets no refused event hold up the others. Known events leave no
// receipt, since a poll may list them every minute.
func (r *runner) feedPatiently(ctx context.Context, events []op.NewEvent, fed *op.Fed) (refused error) {
	fresh, err := store.Read(ctx, r.machine.Store, func(tx *store.Tx) ([]op.NewEvent, error) { return source.Unseen(tx, r.ID, events), nil })
	if err != nil {
		return err
	}
	fed.Repeated += len(events) - len(fresh)
	for _, event := range fresh {
		err := r.feed(ctx, []op.NewEvent{event}, fed)
		for op.Is(err, op.Full) && r.sleep(time.Second) {
			err = r.feed(ctx, []op.NewEvent{event}, fed)
		}
		if op.Is(err, op.Invalid) || op.Is(err, op.TooLarge) {
			refused = cmp.Or[error](refused, op.Errorf(op.AsError(err).Code, "the event %.80q was refused, so the cursor stays: %v", event.ID, err))
		} else if err != nil {
			return err
		}
	}
	return refused
}

// consumeLoop hands over the Node's events at least once: the cursor moves only after the connector has taken them.
func (r *runner) consumeLoop() {
	for failures := 0; len(r.Manifest.Connector.Consumes) > 0; {
		progressed, err := r.consume()
		if failures++; progressed {
			failures = 1
		}
		if _ = r.note(err); !r.sleep(backoff(failures)) {
			return
		}
	}
}

// consume goes on until something fails.
func (r *runner) consume() (progressed bool, _ error) {
	// skipLimit is how far the stored cursor may lag over events that are of no interest.
	const skipLimit = 1000
	stored, err := store.Read(r.alive, r.machine.Store, func(tx *store.Tx) (int64, error) { return extension.EventCursor(tx, r.ID), nil })
	for cursor := stored; err == nil; {
		var events, wanted []op.Event
		if events, err = journal.Next(r.alive, r.machine.Store, cursor+1); err != nil {
			break
		}
		wanted, err = store.Read(r.alive, r.machine.Store, func(tx *store.Tx) ([]op.Event, error) { return r.Consumed(tx, events), nil })
		if len(wanted) > 0 {
			if _, err = r.call(r.alive, abi.Request{Consume: wanted}); err == nil {
				progressed, err = true, r.note(nil)
			}
		}
		if cursor = events[len(events)-1].Seq; err == nil && (len(wanted) > 0 || cursor-stored > skipLimit) {
			stored, err = cursor, r.machine.Store.Write(r.alive, func(tx *store.Tx) error { extension.SetEventCursor(tx, r.ID, cursor); return nil })
		}
	}
	return progressed, err
}
