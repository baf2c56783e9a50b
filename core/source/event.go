package source

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/shape"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// maxPageBytes ends a page of large events early.
const maxPageBytes = 4 << 20

var (
	insertEvent = store.SQL(`INSERT INTO source_events (source, id, type, at, data) VALUES (?, ?, ?, ?, ?)`)
	eventByID   = store.Scalar[int64](`SELECT seq FROM source_events WHERE source = ? AND id = ?`)
	eventsOf    = store.Select(`
		SELECT seq, at, type, id, data FROM source_events INDEXED BY source_events_in_order WHERE source = ? AND seq < ? ORDER BY seq DESC`,
		func(e *op.SourceEvent) store.Columns {
			return store.Columns{&e.Seq, store.Time(&e.At), &e.Type, &e.ID, (*[]byte)(&e.Data)}
		})
	oldestEvents = store.Select(`SELECT seq, at FROM source_events WHERE seq > ? ORDER BY seq LIMIT ?`,
		func(e *op.SourceEvent) store.Columns { return store.Columns{&e.Seq, store.Time(&e.At)} })
	dropEvent = store.SQL(`DELETE FROM source_events WHERE seq = ? AND seq < (SELECT max(seq) FROM source_events)`)
	dropData  = store.SQL(`UPDATE source_events SET data = NULL WHERE seq = ?`)
)

// intake checks events outside the transaction, so that the one writer only stores them.
type intake struct {
	store *store.Store
	mask  func(string) string
	// stored is told of each new event, in its transaction.
	stored  func(c *journal.Change, source string, event op.SourceEvent)
	sources store.Cache[[2]string, compiled]
	// allowances is for the writer only. A restart fills them again.
	allowances map[int64]*admission.Allowance
}

type compiled struct {
	Source
	shapes map[string]shape.Shape
}

type arrival struct {
	source Source
	op.NewEvent
}

func (i *intake) validate(ctx context.Context, caller admission.Principal, in op.EventIngestInput) (arrival, error) {
	s, err := i.sources.Get(ctx, i.store, [2]string{caller.Actor, strings.ToLower(in.Source)}, func(tx *store.Tx) (c compiled, err error) {
		if c.Source, err = fedBy(tx, caller, in.Source); err == nil {
			c.shapes, err = Compile(c.SourceSpec)
		}
		return c, err
	})
	if err != nil {
		return arrival{}, err
	}
	if in.Data == nil {
		in.Data = op.JSON("{}")
	}
	wanted, declared := s.shapes[in.Type]
	switch {
	case !declared:
		return arrival{}, op.Errorf(op.Invalid, "the source %s declares no event type %.80q", s.Name, in.Type).
			Next("use one of: %s", strings.Join(slices.Sorted(maps.Keys(s.shapes)), ", "))
	case i.mask(in.ID) != in.ID:
		return arrival{}, op.Errorf(op.Invalid, "the event's ID holds one of the Node's secrets").Next("give another")
	case len(in.Data) > s.MaxBytes:
		return arrival{}, op.Errorf(op.TooLarge, "the event's data has %d bytes, over the limit of %d for %s", len(in.Data), s.MaxBytes, s.Name).
			Next("send less, or raise the source's max_bytes")
	}
	if err := wanted.Check(in.Data); err != nil {
		return arrival{}, op.Errorf(op.Invalid, "the data does not fit %s: %v", in.Type, err).Next("see its schema with `maia source show %s`", s.Name)
	}
	if masked := op.JSON(i.mask(string(in.Data))); !bytes.Equal(masked, in.Data) {
		in.Data = masked
		if !masked.IsValid() {
			return arrival{}, op.Errorf(op.Invalid, "the data holds one of the Node's secrets, outside any text").Next("leave it out")
		}
	}
	return arrival{s.Source, in.NewEvent}, nil
}

// fedBy finds the source that a caller means. All but the operator have one source, and no other exists for them.
func fedBy(tx *store.Tx, caller admission.Principal, ref string) (Source, error) {
	if caller.Role == op.Operator {
		if ref == "" {
			return Source{}, op.Errorf(op.Invalid, "the event has no source").Next("name one with --source, or put a source's credential in MAIA_TOKEN")
		}
		return Resolve(tx, caller, ref)
	}
	own := slices.DeleteFunc(byActor.All(tx, caller.Actor), func(s Source) bool {
		return !caller.Reaches(s.ProjectID) || ref != "" && ref != s.ID && !strings.EqualFold(ref, s.Name)
	})
	return store.Only(own, "source", ref, "maia source list")
}

func (i *intake) ingest(c *journal.Change, _ admission.Principal, a arrival) (op.Ingested, error) {
	c.About(a.source.ID)
	if seq, repeated := eventByID.Find(c.Tx, a.source.seq, a.ID); repeated {
		return op.Ingested{Seq: seq, Repeated: true}, nil
	}
	if !i.spend(a.source, c.Now) {
		return op.Ingested{}, op.Errorf(op.Full, "the source %s has reached its limit of %d events a minute", a.source.Name, a.source.PerMinute).
			Next("send it again in a moment, with the same ID")
	}
	seq := insertEvent.Exec(c.Tx, a.source.seq, a.ID, a.Type, c.Now.UnixMilli(), []byte(a.Data))
	c.Emit("event.ingested", a.source.ID, a.Type+" "+strconv.FormatInt(seq, 10))
	i.stored(c, a.source.ID, op.SourceEvent{Seq: seq, At: c.Now, Source: a.source.Name, Type: a.Type, ID: a.ID, Data: a.Data})
	return op.Ingested{Seq: seq}, nil
}

var eventBySeq = store.Select(`SELECT seq, at, coalesce((SELECT name FROM sources s WHERE s.seq = source), ''), type, id, data FROM source_events WHERE seq = ?`,
	func(e *op.SourceEvent) store.Columns {
		return store.Columns{&e.Seq, store.Time(&e.At), &e.Source, &e.Type, &e.ID, (*[]byte)(&e.Data)}
	})

// Event returns a stored event, or nil.
func Event(tx *store.Tx, seq int64) *op.SourceEvent {
	if event, found := eventBySeq.Find(tx, seq); found {
		return &event
	}
	return nil
}

// Unseen leaves out the events that a connector's source has already.
func Unseen(tx *store.Tx, extension string, events []op.NewEvent) []op.NewEvent {
	s, _ := Of(tx, extension)
	return slices.DeleteFunc(slices.Clone(events), func(e op.NewEvent) bool { return eventByID.One(tx, s.seq, e.ID) != 0 })
}

func (i *intake) spend(s Source, now time.Time) bool {
	if i.allowances == nil {
		i.allowances = map[int64]*admission.Allowance{}
	}
	if i.allowances[s.seq] == nil {
		i.allowances[s.seq] = new(admission.Allowance)
	}
	return i.allowances[s.seq].Take(1, s.PerMinute, now)
}

func listEvents(tx *store.Tx, caller admission.Principal, in op.SourceEventsInput) (page op.Page[op.SourceEvent], err error) {
	s, err := Resolve(tx, caller, in.Source)
	before, badCursor := store.Position(in.Paging, store.Newest)
	if err := cmp.Or(err, badCursor); err != nil {
		return page, err
	}
	size := 0
	for event := range eventsOf.Each(tx, s.seq, before) {
		if len(page.Items) == store.Fetch(in.Paging)-1 || size > maxPageBytes {
			page.Next = new(strconv.FormatInt(before, 10))
			break
		}
		event.Source = s.Name
		page.Items, size, before = append(page.Items, event), size+len(event.Data), event.Seq
	}
	return page, nil
}
