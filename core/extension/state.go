package extension

import (
	"cmp"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/routine"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

var (
	selectValue = store.Scalar[string](`SELECT value FROM extension_state WHERE extension = ? AND key = ?`)
	upsertValue = store.SQL(`INSERT OR REPLACE INTO extension_state (extension, key, value) SELECT id, ?2, ?3 FROM extensions WHERE id = ?1`)
	deleteValue = store.SQL(`DELETE FROM extension_state WHERE extension = ? AND key = ?`)
	otherValues = store.Select(`SELECT count(*), coalesce(sum(octet_length(value)), 0) FROM extension_state WHERE extension = ? AND key <> ?`,
		func(used *stateSize) store.Columns { return store.Columns{&used.keys, &used.bytes} })
	pollCursor     = store.Scalar[string](`SELECT poll_cursor FROM extensions WHERE id = ?`)
	eventCursor    = store.Scalar[int64](`SELECT event_cursor FROM extensions WHERE id = ?`)
	setPollCursor  = store.SQL(`UPDATE extensions SET poll_cursor = ? WHERE id = ?`)
	setEventCursor = store.SQL(`UPDATE extensions SET event_cursor = ? WHERE id = ?`)
)

type stateSize struct{ keys, bytes int }

func getState(tx *store.Tx, caller admission.Principal, in op.StateKey) (op.StateEntry, error) {
	return op.StateEntry{Value: selectValue.One(tx, caller.Actor, in.Key)}, nil
}

var valuesFrom = store.Select(`SELECT key, value FROM extension_state WHERE extension = ?1 AND substr(key, 1, length(?2)) = ?2`,
	func(entry *[2]string) store.Columns { return store.Columns{&entry[0], &entry[1]} })

func listState(tx *store.Tx, caller admission.Principal, in op.StatePrefix) (op.StateEntries, error) {
	entries := op.StateEntries{Values: map[string]string{}}
	for entry := range valuesFrom.Each(tx, caller.Actor, in.Prefix) {
		entries.Values[entry[0]] = entry[1]
	}
	return entries, nil
}

// Status is how an instance says that it stands.
func Status(tx *store.Tx, id string) string { return selectValue.One(tx, id, op.StatusKey) }

func putState(c *journal.Change, caller admission.Principal, in op.StatePutInput) (op.None, error) {
	c.About(caller.Actor)
	switch used := otherValues.One(c.Tx, caller.Actor, in.Key); {
	case in.Was != nil && *in.Was != selectValue.One(c.Tx, caller.Actor, in.Key):
		return op.None{}, op.Errorf(op.Conflict, "the key has another value than was expected").Next("read it again, and decide anew")
	case in.Value == "":
		deleteValue.Exec(c.Tx, caller.Actor, in.Key)
	case used.keys >= op.MaxStateKeys || used.bytes+len(in.Value) > op.MaxStateBytes:
		return op.None{}, op.Errorf(op.TooLarge, "an extension's state has at most %d keys and 4 MiB", op.MaxStateKeys).Next("remove a key, by putting an empty value")
	default:
		upsertValue.Exec(c.Tx, caller.Actor, in.Key, in.Value)
	}
	return op.None{}, nil
}

// PollCursor is what a connector's last whole poll returned.
func PollCursor(tx *store.Tx, id string) string { return pollCursor.One(tx, id) }

// SetPollCursor is called once the poll's events are committed.
func SetPollCursor(tx *store.Tx, id, cursor string) { setPollCursor.Exec(tx, cursor, id) }

// EventCursor is the last of the journal's events that a connector is done with.
func EventCursor(tx *store.Tx, id string) int64 { return eventCursor.One(tx, id) }

// SetEventCursor is called once the connector has taken the events.
func SetEventCursor(tx *store.Tx, id string, seq int64) { setEventCursor.Exec(tx, seq, id) }

// Consumed returns the events that an instance asked for and may see. A gap concerns everyone.
func (i Instance) Consumed(tx *store.Tx, events []op.Event) (wanted []op.Event) {
	for _, event := range events {
		asked := slices.ContainsFunc(i.Manifest.Connector.Consumes, func(pattern string) bool {
			start, open := strings.CutSuffix(pattern, "*")
			return event.Type == pattern || open && strings.HasPrefix(event.Type, start)
		})
		if event.Type == op.GapEvent || asked && i.sees(tx, event.Subject) {
			wanted = append(wanted, event)
		}
	}
	return wanted
}

// sees leaves out its own source, so that what it gives does not come back to it without end.
func (i Instance) sees(tx *store.Tx, subject string) bool {
	if fed, found := source.Of(tx, subject); found && fed.ID == subject {
		return fed.Extension != i.ID && i.Principal().Reaches(fed.ProjectID)
	}
	return i.AllProjects || subject == i.ID || i.Principal().Reaches(cmp.Or(projectOf(tx, subject), subject))
}

func projectOf(tx *store.Tx, subject string) string {
	switch noun, _, _ := strings.Cut(subject, "_"); noun {
	case "run":
		return ledger.ProjectOf(tx, subject)
	case "routine":
		return routine.ProjectOf(tx, subject)
	}
	return session.Get(tx, subject).Project
}
