// Package source keeps event sources, and the events that they have given.
package source

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/shape"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Source is an event source, with what only the Node needs of it.
type Source struct {
	op.EventSource
	ProjectID string
	seq       int64
}

const row = `
	SELECT seq, id, name, project, (SELECT name FROM projects p WHERE p.id = project), extension, spec, revision, created_at FROM sources `

func columns(s *Source) store.Columns {
	return store.Columns{&s.seq, &s.ID, &s.Name, &s.ProjectID, &s.Project, &s.Extension, store.JSON(&s.SourceSpec), &s.Revision, store.Time(&s.CreatedAt)}
}

var (
	insert    = store.SQL(`INSERT INTO sources (id, name, project, extension, spec, created_at) VALUES (?, ?, ?, ?, ?, ?)`)
	update    = store.SQL(`UPDATE sources SET project = ?, spec = ?, revision = revision + 1 WHERE id = ?`)
	remove    = store.SQL(`DELETE FROM sources WHERE id = ?`)
	byName    = store.Select(row+`WHERE name = ?`, columns)
	byActor   = store.Select(row+`WHERE id = ?1 OR extension = ?1`, columns)
	byIDRange = store.Select(row+`WHERE id >= ? AND id < ? LIMIT 2`, columns)
	listAfter = store.Select(row+`WHERE name > ? ORDER BY name LIMIT ?`, columns)
)

// Resolve finds a source by its name or the start of its ID.
func Resolve(tx *store.Tx, caller admission.Principal, ref string) (Source, error) {
	matches := byName.All(tx, ref)
	if matches == nil {
		from, below := store.IDRange("source", ref)
		matches = byIDRange.All(tx, from, below)
	}
	matches = slices.DeleteFunc(matches, func(s Source) bool { return !caller.Reaches(s.ProjectID) })
	return store.Only(matches, "source", ref, "maia source list")
}

// Of returns the source that has this ID, or that the extension with this ID feeds.
func Of(tx *store.Tx, id string) (Source, bool) { return byActor.Find(tx, id) }

// CheckFree refuses a name that another source has. extension is the connector that wants it, or empty.
func CheckFree(tx *store.Tx, name, extension string) error {
	if other, taken := byName.Find(tx, name); taken && (extension == "" || other.Extension != extension) {
		return op.Errorf(op.Conflict, "there is already a source called %q", other.Name).Next("choose another name")
	}
	return nil
}

// Put adds a source, or changes the one with its ID.
func Put(c *journal.Change, s Source) (op.SourceChanged, error) {
	s.MaxBytes, s.PerMinute = cmp.Or(s.MaxBytes, op.DefaultEventBytes), cmp.Or(s.PerMinute, op.DefaultEventsPerMinute)
	if s.ID != "" {
		update.Exec(c.Tx, s.ProjectID, store.Encode(s.SourceSpec), s.ID)
		c.Emit("source.updated", s.ID, s.ProjectID)
	} else if err := CheckFree(c.Tx, s.Name, ""); err != nil {
		return op.SourceChanged{}, err
	} else {
		s.ID = store.NewID("source")
		insert.Exec(c.Tx, s.ID, s.Name, s.ProjectID, s.Extension, store.Encode(s.SourceSpec), c.Now.UnixMilli())
		c.Emit("source.added", s.ID, s.ProjectID)
	}
	c.Outdate()
	return op.SourceChanged{ID: s.ID, Name: s.Name}, nil
}

// Remove ends a source. Its events can no longer be read, and expire as any others.
func Remove(c *journal.Change, s Source) op.SourceChanged {
	remove.Exec(c.Tx, s.ID)
	admission.Revoke(c.Tx, s.ID)
	c.Emit("source.removed", s.ID, "")
	return op.SourceChanged{ID: s.ID, Name: s.Name}
}

// Add is Put for a source that scripts feed, and gives it its credential.
func Add(c *journal.Change, s Source) (op.SourceChanged, error) {
	added, err := Put(c, s)
	if err == nil {
		added.Token = mint(c, added.ID, s.ProjectID)
	}
	return added, err
}

func mint(c *journal.Change, id, project string) (token string) {
	token = "maia_source_" + rand.Text()
	admission.Enroll(c.Tx, admission.Principal{Role: op.SourceRole, Actor: id, Project: project}, token)
	return token
}

// WithoutToken is the part of a result that a receipt may keep.
func WithoutToken(changed op.SourceChanged) op.SourceChanged {
	changed.Token = ""
	return changed
}

// Compile checks what a source declares, and returns the shape of each event type.
func Compile(spec op.SourceSpec) (map[string]shape.Shape, error) {
	switch {
	case len(spec.Events) == 0 || len(spec.Events) > op.MaxEventTypes:
		return nil, op.Errorf(op.Invalid, "a source declares from 1 to %d event types", op.MaxEventTypes).Next("name each with --type, or in connector.events of a manifest")
	case spec.MaxBytes < 0 || spec.MaxBytes > op.MaxEventBytes:
		return nil, op.Errorf(op.TooLarge, "max_bytes is from 1 to %d", op.MaxEventBytes).Next("send a reference to what is large, not the thing itself")
	case spec.PerMinute < 0:
		return nil, op.Errorf(op.Invalid, "per_minute cannot be negative").Next("correct the value")
	}
	shapes := map[string]shape.Shape{}
	for name, schema := range spec.Events {
		err := op.ValidateName(cmp.Or(name, " "))
		if err == nil {
			shapes[name], err = shape.Compile(name, schema)
		}
		if err != nil {
			return nil, err
		}
	}
	return shapes, nil
}

var usedBy = store.Scalar[string](`
	SELECT name FROM routines WHERE state <> 'disabled' AND (source = ?1 AND source <> '' OR gate = ?2 AND gate <> '')`)

// Routines names those that a source starts, or that a gate extension decides for. Either ID may be empty.
func Routines(tx *store.Tx, sourceID, gateID string) []string {
	return usedBy.All(tx, sourceID, gateID)
}

// Stranded tells a preview which Routines would lose their source or their gate.
func Stranded(tx *store.Tx, sourceID, gateID string) []op.Detail {
	if names := Routines(tx, sourceID, gateID); names != nil {
		return []op.Detail{{Label: "STOPS", Value: "the Routines " + strings.Join(names, ", ")}}
	}
	return nil
}
