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

// feed commits a connector's events in their order, as its own calls of event.ingest. One that is refused holds up no
// other. At the source's rate cap it goes on for as long as wait returns true.
func (r *runner) feed(ctx context.Context, events []op.NewEvent, fed *op.Fed, wait func() bool) (refused error) {
	for _, event := range events {
		ingested, err := r.ingest(ctx, event)
		for op.Is(err, op.Full) && wait() {
			ingested, err = r.ingest(ctx, event)
		}
		switch {
		case op.Is(err, op.Invalid) || op.Is(err, op.TooLarge):
			refused = cmp.Or[error](refused, op.Errorf(op.AsError(err).Code, "the event %.80q was refused: %v", event.ID, err))
		case err != nil:
			return err
		case ingested.Repeated:
			fed.Repeated++
		default:
			fed.Stored++
		}
	}
	return refused
}

func (r *runner) ingest(ctx context.Context, event op.NewEvent) (op.Ingested, error) {
	result, err := r.registry.Handle(ctx, registry.Request{
		Operation: op.EventIngest.Name, Token: r.Service.Token(r.Instance),
		Decode: func(input any, _ int64) error {
			input.(*op.EventIngestInput).NewEvent = event
			return nil
		},
	})
	if err != nil {
		return op.Ingested{}, err
	}
	return wire.Unmarshal[op.Ingested](result)
}

func (r *runner) pollLoop() {
	for r.Interval() > 0 && !r.PollOnRequest {
		pause, rest := r.Interval(), firstPause
		if polled, err := r.poll(r.alive, new(op.Fed)); err == nil && polled.WaitSeconds > 0 {
			rest = time.Duration(polled.WaitSeconds) * time.Second
		} else if err == nil && polled.More {
			pause = 0
		}
		if !r.sleep(rest) {
			return
		}
		select {
		case <-time.After(pause - rest):
		case <-r.nudged:
		case <-r.alive.Done():
			return
		}
	}
}

// nudge has the next poll come as soon as the connector allows.
func (r *runner) nudge() {
	select {
	case r.nudged <- struct{}{}:
	default: // one is wanted already
	}
}

// poll moves the cursor only once every event is committed, so a crash repeats a poll and loses nothing.
func (r *runner) poll(ctx context.Context, fed *op.Fed) (polled abi.Polled, err error) {
	release, err := acquire(ctx, r.poller)
	if err != nil {
		return polled, err
	}
	defer release()
	defer func() { err = r.note(polling, err) }()
	cursor, err := r.machine.Store.Read(ctx, func(tx *store.Tx) (string, error) { return extension.PollCursor(tx, r.ID), nil })
	if err != nil {
		return polled, err
	}
	reply, err := r.call(ctx, abi.Request{Poll: &abi.Poll{Cursor: cursor}})
	if err != nil {
		return polled, err
	}
	polled = *reply.Poll
	moved := cmp.Or(polled.Cursor, cursor) != cursor
	polled.More = polled.More && moved
	if err := r.feedPatiently(ctx, polled.Events, fed); err != nil || !moved {
		return polled, err
	}
	return polled, r.machine.Store.Write(ctx, func(tx *store.Tx) error {
		extension.SetPollCursor(tx, r.ID, polled.Cursor)
		return r.alive.Err() // a later runner may have moved it on
	})
}

// feedPatiently waits out the source's rate cap. Known events leave no receipt, since a poll may list them every minute.
func (r *runner) feedPatiently(ctx context.Context, events []op.NewEvent, fed *op.Fed) error {
	fresh, err := r.machine.Store.Read(ctx, func(tx *store.Tx) ([]op.NewEvent, error) { return source.Unseen(tx, r.ID, events), nil })
	if err != nil {
		return err
	}
	fed.Repeated += len(events) - len(fresh)
	return r.feed(ctx, fresh, fed, func() bool { return r.sleep(time.Second) })
}

// consumeLoop hands over the Node's events at least once: the cursor moves only after the connector has taken them.
func (r *runner) consumeLoop() {
	for failures := 0; len(r.Manifest.Connector.Consumes) > 0; {
		progressed, err := r.consume()
		failures++
		if progressed {
			failures = 1
		}
		_ = r.note(consuming, err)
		if !r.sleep(backoff(failures)) {
			return
		}
	}
}

// consume goes on until something fails.
func (r *runner) consume() (progressed bool, _ error) {
	// skipLimit is how far the stored cursor may lag over events that are of no interest.
	const skipLimit = 1000
	stored, err := r.machine.Store.Read(r.alive, func(tx *store.Tx) (int64, error) { return extension.EventCursor(tx, r.ID), nil })
	for cursor := stored; err == nil; {
		var events, wanted []op.Event
		if events, err = journal.Next(r.alive, r.machine.Store, cursor+1); err != nil {
			break
		}
		wanted, err = r.machine.Store.Read(r.alive, func(tx *store.Tx) ([]op.Event, error) { return r.Consumed(tx, events), nil })
		if len(wanted) > 0 {
			if _, err = r.call(r.alive, abi.Request{Consume: wanted}); err == nil {
				progressed, err = true, r.note(consuming, nil)
			}
		}
		if cursor = events[len(events)-1].Seq; err == nil && (len(wanted) > 0 || cursor-stored > skipLimit) {
			stored, err = cursor, r.machine.Store.Write(r.alive, func(tx *store.Tx) error { extension.SetEventCursor(tx, r.ID, cursor); return nil })
		}
	}
	return progressed, err
}
