// Package session is the state machine of Sessions, their turns and their activations.
//
// A turn goes queued ► running ► one final state, or queued ► cancelled. One that waits long for an answer goes
// running ► parked ► queued. A Session's state is derived from its turns, and from whether it is stopped or archived,
// so they cannot disagree. The column `hold` says the latter; an operator's hold is a row of `holds`.
package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Queue is woken when the dispatcher may have something to do.
const Queue store.Topic = "queue"

// Changed is woken when a Session, one of its turns or its activation changes state.
func Changed(id string) store.Topic { return store.Topic(id) }

// Service runs the Sessions of one Node.
type Service struct {
	store     *store.Store
	feed      feed
	host      Host
	followers []Follower
	lenders   lenders
}

// Host is what the service is told from outside core.
type Host struct {
	// Locate adds what only the host knows to a Session that is about to be shown.
	Locate func(*op.Session)
	// Require refuses a capability that an executor lacks.
	Require func(executor string, capability op.Capability) error
	// Mask hides known secrets in text that is about to be stored.
	Mask func(string) string
	// Key makes the digests of requests and of content.
	Key admission.Key
	// ApprovalLifetime is how long an approval waits before it is denied.
	ApprovalLifetime time.Duration
}

// New returns the service.
func New(s *store.Store, host Host) *Service {
	if host.Mask == nil {
		host.Mask = func(text string) string { return text }
	}
	return &Service{store: s, host: host, lenders: lenders{waits: map[string]int{}}}
}

func (s *Service) mask(texts ...*string) {
	for _, text := range texts {
		*text = s.host.Mask(*text)
	}
}

// Head is the part of a Session that decisions are made on.
type Head struct {
	Seq         int64
	ID          string
	Title       string
	Project     string
	State       op.SessionState
	Busy        string
	Revision    int64
	Containment op.Containment
	Role        op.SessionRole
	Parent      string
	// OnHold means that a hold covers it, and Looping that its mail waits for a person.
	OnHold, Looping bool
	// Phase is the check or the merge that the Node owes it, and Pursues means that its goal or its landing is under way.
	Phase      op.SessionState
	Pursues    bool
	running    int64
	parked     int64
	attention  urgency
	next, last int64
}

const headRow = `
	SELECT seq, id, title, project, state, busy, revision, containment, role, parent, ` + holdRule + `, looping,
		phase, pursues, running_turn, parked_turn, attention, next_turn, last_turn
	FROM sessions s `

func headColumns(h *Head) store.Columns {
	return store.Columns{
		&h.Seq, &h.ID, &h.Title, &h.Project, &h.State, &h.Busy, &h.Revision, &h.Containment, &h.Role, &h.Parent, &h.OnHold, &h.Looping,
		&h.Phase, &h.Pursues, &h.running, &h.parked, &h.attention, &h.next, &h.last,
	}
}

var (
	headBySeq     = store.Select(headRow+`WHERE seq = ?`, headColumns)
	headByID      = store.Select(headRow+`WHERE id = ?`, headColumns)
	headByIDRange = store.Select(headRow+`WHERE id >= ?2 AND id < ?3 AND ?1 IN ('', project) AND (?4 = '' OR parent = ?4) LIMIT 2`, headColumns)
	headByName    = store.Select(headRow+`WHERE (title = ?2 OR branch IN (?2, 'maia/' || ?2)) AND ?1 IN ('', project) AND (?3 = '' OR parent = ?3) LIMIT 100`, headColumns)
	syncWithTurns = store.SQL(`
		UPDATE sessions AS s SET revision = revision + 1, updated_at = ?2, barred = ` + holdRule + `,
			running_turn = coalesce((SELECT seq FROM turns WHERE session = ?1 AND state = 'running'), 0),
			parked_turn = coalesce((SELECT seq FROM turns WHERE session = ?1 AND state = 'parked'), 0),
			attention = ` + attentionRule + `,
			(next_turn, next_rank, resting) = (
				SELECT coalesce(seq, 0), coalesce(class << 48 | min(chain), 0), coalesce(due_at > 0, 0) FROM turns WHERE session = ?1 AND state = 'queued')
		WHERE seq = ?1`)
)

// Resolve finds a Session by its ID, its title, its branch or the start of its ID, in that order. For a Session, only its
// own children exist.
func Resolve(tx *store.Tx, caller admission.Principal, ref string) (Head, error) {
	return resolveAmong(tx, caller.Project, caller.Session(), ref)
}

// resolveAmong looks within a Project and among a parent's children. Either may be empty, for any.
func resolveAmong(tx *store.Tx, projectID, parent, ref string) (Head, error) {
	if head, found := headByID.Find(tx, ref); found && cmp.Or(projectID, head.Project) == head.Project && cmp.Or(parent, head.Parent) == head.Parent {
		return head, nil
	}
	matches := headByName.All(tx, projectID, strings.TrimSpace(ref), parent)
	if open := slices.DeleteFunc(slices.Clone(matches), func(h Head) bool { return h.State == op.Archived }); len(open) > 0 {
		matches = open
	}
	if matches == nil {
		from, below := store.IDRange("session", ref)
		matches = headByIDRange.All(tx, projectID, from, below, parent)
	}
	return only(matches, ref)
}

func only(matches []Head, ref string) (Head, error) {
	return store.Only(matches, "Session", ref, "maia session list")
}

// Target is Resolve for a Session that is to change.
func Target(tx *store.Tx, caller admission.Principal, target op.SessionTarget) (Head, error) {
	head, err := Resolve(tx, caller, target.Session)
	if err == nil && head.Containment == op.Uncontained && !caller.MayGoUncontained() {
		return head, ErrOperatorOnly()
	}
	return head, cmp.Or(err, store.CheckRevision(head.ID, target.Revision, head.Revision))
}

// Get returns the head of a Session that is known to exist.
func Get(tx *store.Tx, id string) Head { return headByID.One(tx, id) }

// changed brings a Session's row in line with its turns, and wakes whoever waits for it. It runs no follower.
func changed(tx *store.Tx, session int64) Head {
	syncWithTurns.Exec(tx, session, tx.Now.UnixMilli())
	head := headBySeq.One(tx, session)
	tx.Wake(Changed(head.ID))
	tx.Wake(Queue)
	if head.Phase != "" {
		tx.Wake(Owed)
	}
	return head
}

// Accepted is the result of a command on this Session.
func (h Head) Accepted() op.Accepted {
	return op.Accepted{ID: h.ID, State: h.State, Revision: h.Revision, Containment: h.Containment, Role: h.Role, Pursues: h.Pursues}
}

func (h Head) acceptedTurn(turn string) op.Accepted {
	accepted := h.Accepted()
	accepted.Turn = turn
	return accepted
}

// Short is the form of the ID that hints use.
func (h Head) Short() string { return op.ShortID(h.ID) }

// atRest reports whether nothing more will happen in the Session until someone acts.
func (h Head) atRest() bool { return h.Turnless() && h.Phase == "" }

// Turnless reports whether the Session has no turn that runs, or that will without a resume.
func (h Head) Turnless() bool { return h.running == 0 && h.parked == 0 && h.State != op.Queued }

// Ended reports whether the Session is stopped or archived.
func (h Head) Ended() bool { return h.State == op.Stopped || h.State == op.Archived }

func (h Head) errEnded() error {
	return op.Errorf(op.Conflict, "the Session is %s", h.State).Next("bring it back with `maia session resume %s`", h.Short())
}

// Active is the sequence number of the Session's running or parked turn, or zero.
func (h Head) Active() int64 { return max(h.running, h.parked) }

// Last is the sequence number of the turn that started last.
func (h Head) Last() int64 { return h.last }

// Asks reports whether a request of the Session's waits.
func (h Head) Asks() bool {
	return h.attention.attention() == op.NeedsAnswer || h.attention.attention() == op.NeedsApproval
}
