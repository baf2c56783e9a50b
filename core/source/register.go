package source

import (
	"cmp"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Register serves the operations that need no I/O. mask hides known secrets in what is stored.
func Register(r *registry.Registry, mask func(string) string, stored func(c *journal.Change, source string, event op.SourceEvent)) {
	r.Query(op.SourceList, func(tx *store.Tx, _ admission.Principal, in op.Paging) (op.Page[op.EventSource], error) {
		rows := listAfter.All(tx, in.Cursor, store.Fetch(in))
		return store.PageOf(in, rows, func(s Source) (op.EventSource, string) { return s.EventSource, s.Name }), nil
	})
	r.Query(op.SourceShow, func(tx *store.Tx, caller admission.Principal, in op.SourceRef) (op.EventSource, error) {
		s, err := Resolve(tx, caller, in.Source)
		return s.EventSource, err
	})
	r.Query(op.SourceEvents, listEvents)
	r.Command(op.SourceUpdate, revise)
	r.Staged(op.SourceRotate, registry.Stages[op.SourceRef, op.SourceRef, op.SourceChanged]{
		Prepare: registry.AsGiven[op.SourceRef], Apply: rotate, Kept: WithoutToken,
	})
	r.Staged(op.SourceRemove, registry.Stages[op.SourceRef, op.SourceRef, op.SourceChanged]{
		Prepare: registry.AsGiven[op.SourceRef],
		Propose: func(tx *store.Tx, caller admission.Principal, in op.SourceRef) (admission.Proposal, error) {
			s, err := standalone(tx, caller, in)
			return admission.Proposal{Summary: "Remove the source " + s.Name + ", with its events and its credential.", Details: Stranded(tx, s.ID, ""), Binds: []string{s.ID}}, err
		},
		Apply: func(c *journal.Change, caller admission.Principal, in op.SourceRef) (op.SourceChanged, error) {
			s, err := standalone(c.Tx, caller, in)
			if err != nil {
				return op.SourceChanged{}, err
			}
			return Remove(c, s), nil
		},
	})
	intake := &intake{store: r.Store, mask: mask, stored: stored}
	r.Staged(op.EventIngest, registry.Stages[op.EventIngestInput, arrival, op.Ingested]{
		Prepare: intake.validate, Apply: intake.ingest, Quick: true,
	})
}

// standalone finds a source that no connector's manifest governs.
func standalone(tx *store.Tx, caller admission.Principal, ref op.SourceRef) (Source, error) {
	s, err := Resolve(tx, caller, ref.Source)
	if err == nil && s.Extension != "" {
		return s, op.Errorf(op.Conflict, "the source %s belongs to the connector of that name", s.Name).Next("see `maia extension show %s`", s.Name)
	}
	return s, err
}

func revise(c *journal.Change, caller admission.Principal, in op.SourceUpdateInput) (op.SourceChanged, error) {
	s, err := standalone(c.Tx, caller, in.SourceRef)
	if err != nil {
		return op.SourceChanged{}, err
	}
	if in.Events != nil {
		s.Events = in.Events
	}
	s.MaxBytes, s.PerMinute = cmp.Or(in.MaxBytes, s.MaxBytes), cmp.Or(in.PerMinute, s.PerMinute)
	if _, err := Compile(s.SourceSpec); err != nil {
		return op.SourceChanged{}, err
	}
	return Put(c, s)
}

func rotate(c *journal.Change, caller admission.Principal, in op.SourceRef) (op.SourceChanged, error) {
	s, err := standalone(c.Tx, caller, in)
	if err != nil {
		return op.SourceChanged{}, err
	}
	c.Emit("source.rotated", s.ID, "")
	return op.SourceChanged{ID: s.ID, Name: s.Name, Token: mint(c, s.ID, s.ProjectID)}, nil
}
