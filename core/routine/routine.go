// Package routine keeps Routines, and records their ticks.
//
// A tick is recorded in the transaction of its cause: the advance of the schedule, or the storing of the event. The host
// then asks the gate, and the tick leaves pending in the transaction that starts its Run. So it fires once, whatever dies.
package routine

import (
	"cmp"
	"strconv"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/cron"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Pending is woken when a tick may be ready to launch.
const Pending store.Topic = "ticks"

const (
	defaultOpen, defaultChain = 16, 24
	maxProposals              = 32 // per Project
	upcoming                  = 5
)

// Terms is one revision.
type Terms struct {
	op.RoutineDefinition `json:"definition"`
	// Shell is the part of its author's environment that its Sessions need.
	Shell []string
	// SourceID and GateID are what its names meant when it was confirmed.
	SourceID, GateID string
	// ByAgent means that no person has confirmed it.
	ByAgent bool
}

// Routine is one, at its current revision.
type Routine struct {
	op.RoutineSummary
	Terms
	ProjectID string
	seq       int64
}

const row = `
	SELECT r.seq, id, name, project, (SELECT name FROM projects p WHERE p.id = project), state, r.revision, next_at, proposal IS NOT NULL, coalesce(terms, proposal)
	FROM routines r LEFT JOIN routine_terms t ON routine = r.seq AND t.revision = r.revision `

func columns(r *Routine) store.Columns {
	return store.Columns{&r.seq, &r.ID, &r.Name, &r.ProjectID, &r.Project, &r.State, &r.Revision, store.Time(&r.Next), &r.Proposed, store.JSON(&r.Terms)}
}

func termsColumns(t *Terms) store.Columns { return store.Columns{store.JSON(t)} }

var (
	insert        = store.SQL(`INSERT INTO routines (id, project, name, state) VALUES (?, ?, ?, 'proposed')`)
	insertTerms   = store.SQL(`INSERT INTO routine_terms (routine, revision, terms) VALUES (?, ?, ?)`)
	setRevision   = store.SQL(`UPDATE routines SET revision = ?, source = ?, event = ?, gate = ?, proposal = NULL WHERE seq = ?`)
	setState      = store.SQL(`UPDATE routines SET state = ? WHERE seq = ?`)
	setProposal   = store.SQL(`UPDATE routines SET proposal = ? WHERE seq = ?`)
	remove        = store.SQL(`DELETE FROM routines WHERE seq = ?`)
	bySeq         = store.Select(row+`WHERE r.seq = ?`, columns)
	byName        = store.Select(row+`WHERE (name = ?1 OR id = ?1) AND ?2 IN ('', project) LIMIT 2`, columns)
	listAfter     = store.Select(row+`WHERE r.seq > ?1 AND ?2 IN ('', project) ORDER BY r.seq LIMIT ?3`, columns)
	pressingAfter = store.Select(row+`WHERE r.seq IN (SELECT seq FROM routines WHERE (proposal IS NOT NULL OR state = 'looping') AND seq > ?1) AND ?2 IN ('', project) ORDER BY r.seq LIMIT ?3`, columns)
	proposalOf    = store.Select(`SELECT proposal FROM routines WHERE seq = ?`, termsColumns)
	termsOf       = store.Select(`SELECT terms FROM routine_terms WHERE routine = ? AND revision = ?`, termsColumns)
)

// Service runs the Routines of one Node.
type Service struct {
	store    *store.Store
	matchers matchers
}

// New has the dispatcher keep the Routines' time, and makes their ticks follow their Runs.
func New(s *store.Store, sessions *session.Service, runs *ledger.Service) *Service {
	sessions.Follow(session.Follower{Due: Plan})
	runs.OnChange = followRun
	return &Service{store: s}
}

// Resolve finds a Routine in a Project or, failing that, the only one of that name in the caller's reach.
func Resolve(tx *store.Tx, caller admission.Principal, projectID, ref string) (Routine, error) {
	matches := byName.All(tx, ref, cmp.Or(caller.Project, projectID))
	if matches == nil {
		matches = byName.All(tx, ref, caller.Project)
	}
	if len(matches) > 1 {
		return Routine{}, op.Errorf(op.Conflict, "several Projects have a Routine called %q", ref).Next("choose with --project")
	}
	return store.Only(matches, "Routine", ref, "maia routine list")
}

// ProjectOf is a Routine's Project, or empty when there is no such Routine.
func ProjectOf(tx *store.Tx, id string) string { return byName.One(tx, id, "").ProjectID }

// Find returns a Project's Routine of this name.
func Find(tx *store.Tx, projectID, name string) (Routine, bool) {
	if projectID == "" {
		return Routine{}, false
	}
	return byName.Find(tx, name, projectID)
}

// Summary is the Routine in a list.
func (r Routine) Summary() op.RoutineSummary {
	summary := r.RoutineSummary
	summary.Trigger = r.RoutineDefinition.Trigger()
	return summary
}

// Show is the Routine in full.
func (r Routine) Show(tx *store.Tx) op.Routine {
	shown := op.Routine{RoutineSummary: r.Summary(), Definition: r.RoutineDefinition}
	if r.State == op.RoutineActive {
		shown.Upcoming = r.upcoming(tx.Now)
	}
	if r.Proposed && r.State != op.RoutineProposed {
		shown.Proposal = new(proposalOf.One(tx, r.seq).RoutineDefinition)
	}
	return shown
}

func (t Terms) upcoming(now time.Time) []time.Time {
	if schedule, err := cron.Parse(t.Cron, t.Timezone); err == nil {
		return schedule.Upcoming(now, upcoming)
	}
	return nil
}

// List returns a page of Routines. projectID is empty for all that the caller reaches.
func List(tx *store.Tx, caller admission.Principal, projectID string, in op.RoutineListInput) (op.Page[op.RoutineSummary], error) {
	after, err := store.Position(in.Paging, 0)
	query := listAfter
	if in.Attention {
		query = pressingAfter
	}
	rows := query.All(tx, after, cmp.Or(caller.Project, projectID), store.Fetch(in.Paging))
	return store.PageOf(in.Paging, rows, func(r Routine) (op.RoutineSummary, int64) { return r.Summary(), r.seq }), err
}

// Save makes terms the next revision of a Project's Routine, and lets it fire from now on. A paused one stays paused.
func Save(c *journal.Change, projectID, name string, terms Terms) Routine {
	r := ensure(c.Tx, projectID, name)
	r.flush(c)
	r.Revision++
	insertTerms.Exec(c.Tx, r.seq, r.Revision, store.Encode(terms))
	setRevision.Exec(c.Tx, r.Revision, terms.SourceID, terms.Event, terms.GateID, r.seq)
	c.Emit("routine.revised", r.ID, strconv.FormatInt(r.Revision, 10))
	if r.State != op.RoutinePaused {
		r.State = op.RoutineActive
	}
	return become(c, bySeq.One(c.Tx, r.seq), r.State)
}

func ensure(tx *store.Tx, projectID, name string) Routine {
	if r, found := Find(tx, projectID, name); found {
		return r
	}
	return bySeq.One(tx, insert.Exec(tx, store.NewID("routine"), projectID, name))
}

// become changes a Routine's state. Its schedule starts from now, so nothing is caught up from a pause.
func become(c *journal.Change, r Routine, state op.RoutineState) Routine {
	setState.Exec(c.Tx, state, r.seq)
	r.State = state
	r.scheduleAfter(c.Tx, c.Now)
	if state == op.RoutinePaused || state == op.RoutineDisabled {
		cancelPending.Exec(c.Tx, "the Routine was "+string(state), c.Now.UnixMilli(), r.seq)
	}
	outdateMatchers(c.Tx)
	c.Wake(session.Queue)
	c.Wake(Pending)
	c.About(r.ID)
	return bySeq.One(c.Tx, r.seq)
}
