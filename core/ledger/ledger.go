// Package ledger keeps Runs: Tasks with their dependencies, each dispatched as turns of a Session of its own.
//
// A Task's state is read from its last dispatch, and never stored. The counts and flags here only say what is left to
// do, so that the end of a turn costs the same in a plan of any size.
package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/mailbox"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Service runs the ledger of one Node.
type Service struct {
	store    *store.Store
	sessions *session.Service
	mail     *mailbox.Service
	mask     func(string) string
	// OnChange, if set, is told whenever a Run ends or is taken up again.
	OnChange func(*journal.Change, op.RunSummary)
}

// New makes the ledger follow Sessions. It must come before the mailboxes do, so that a parent is not told of a
// failure that is about to be retried; so they are made here.
func New(s *store.Store, sessions *session.Service, mask func(string) string) (*Service, *mailbox.Service) {
	l := &Service{store: s, sessions: sessions, mask: mask}
	sessions.Follow(session.Follower{Changed: l.follow, Queued: l.adopt, Due: l.due, Purged: purge})
	l.mail = mailbox.New(sessions, mask)
	return l, l.mail
}

type run struct {
	seq       int64
	id, title string
	// parent is the Session that started it, if one did.
	parent string
	// planned is false for Sessions that were merely started together.
	planned        bool
	routine, ended bool
}

const runRow = `SELECT seq, id, title, parent, planned, routine, ended_at > 0 FROM runs `

func runColumns(r *run) store.Columns {
	return store.Columns{&r.seq, &r.id, &r.title, &r.parent, &r.planned, &r.routine, &r.ended}
}

func (r run) topic() store.Topic { return store.Topic(r.id) }

var (
	insertRun  = store.SQL(`INSERT INTO runs (id, title, parent, planned, routine) VALUES (?, ?, ?, ?, ?)`)
	insertTask = store.SQL(`INSERT INTO tasks (run, name, needs, pending, retries, patience) VALUES (?, ?, ?, ?, ?, ?)`)
	insertText = store.SQL(`INSERT INTO task_texts (task, origin, briefing, prompt) VALUES (?, ?, ?, ?)`)
	insertEdge = store.SQL(`INSERT INTO task_edges (needed, task) VALUES (?, ?)`)
	runBySeq   = store.Select(runRow+`WHERE seq = ?`, runColumns)
	runByRange = store.Select(runRow+`WHERE id >= ?2 AND id < ?3 AND (?1 = '' OR parent = ?1) LIMIT 2`, runColumns)
)

// Register serves the operations that need no I/O.
func (l *Service) Register(r *registry.Registry) {
	r.Query(op.LedgerList, list)
	r.Query(op.LedgerShow, show)
	r.Stream(op.LedgerWait, l.wait)
	r.Query(op.LedgerQuestions, questions)
	r.Command(op.LedgerAnswer, l.answer)
	r.Command(op.LedgerRetry, l.retry)
	r.Command(op.LedgerCancel, l.cancel)
}

// resolve finds a Run. A Session knows only its own.
func resolve(tx *store.Tx, caller admission.Principal, ref string) (run, error) {
	from, below := store.IDRange("run", ref)
	return store.Only(runByRange.All(tx, caller.Session(), from, below), "Run", ref, "maia ledger list")
}

// ProjectOf is the Project of a Run's first Task, or empty when there is no such Run.
func ProjectOf(tx *store.Tx, id string) string {
	r, _ := resolve(tx, admission.Principal{}, id) // a Run that is gone has no Tasks
	for _, first := range tasksOf.All(tx, r.seq, 0, 1) {
		return selectText.One(tx, first.seq).origin.Project
	}
	return ""
}

// Job is a Run with everything checked.
type Job struct {
	Title   string
	Planned bool
	// A Routine's has its ID beforehand, and a briefing on its cause for each Task.
	Routine      bool
	ID, Briefing string
	// Tasks come each after those that it needs.
	Tasks []Draft
}

// Draft is a Task, with the Session that is to do it.
type Draft struct {
	Name    string
	After   []string
	Retries int
	// Patience is how long it waits for a person. It is zero for an agent's Task.
	Patience time.Duration
	Origin   session.Origin
}

// Start records a Run, and starts its ready Tasks. Sessions that are started together all start, or none does.
func (l *Service) Start(c *journal.Change, caller admission.Principal, job Job) (started op.Started, err error) {
	if err := admit(c.Tx, caller, job); err != nil {
		return started, err
	}
	started.Run = cmp.Or(job.ID, store.NewID("run"))
	r := runBySeq.One(c.Tx, insertRun.Exec(c.Tx, started.Run, job.Title, caller.Session(), job.Planned, job.Routine))
	seqs, names, hops := map[string]int64{}, map[int64]string{}, session.HopsFrom(c.Tx, caller)
	for _, draft := range job.Tasks {
		needed := map[int64]bool{}
		for _, name := range draft.After {
			needed[seqs[strings.ToLower(strings.TrimSpace(name))]] = true
		}
		var after []string
		for _, seq := range slices.Sorted(maps.Keys(needed)) {
			after = append(after, names[seq])
		}
		seq, origin := insertTask.Exec(c.Tx, r.seq, draft.Name, store.Encode(after), len(after), draft.Retries, draft.Patience), draft.Origin
		seqs[strings.ToLower(draft.Name)], names[seq] = seq, draft.Name
		for other := range needed {
			insertEdge.Exec(c.Tx, other, seq)
		}
		origin.Prompt, origin.Branches, origin.Hops, origin.BranchSuffix = "", nil, hops, op.ShortID(r.id)[:6]
		insertText.Exec(c.Tx, seq, store.Encode(origin), job.Briefing, draft.Origin.Prompt)
	}
	l.advance(c, r)
	for _, t := range tasksOf.All(c.Tx, r.seq, 0, op.MaxSessionsPerCall) {
		if !job.Planned && t.session == "" {
			return started, op.Errorf(op.Conflict, "no Session was started: %s", t.problem).Next("correct that, and try again")
		}
		started.Sessions = append(started.Sessions, t.session)
	}
	c.Emit("run.started", r.id, job.Tasks[0].Origin.Project)
	return started, nil
}

func admit(tx *store.Tx, caller admission.Principal, job Job) error {
	checked := map[string]bool{}
	for _, draft := range job.Tasks {
		if o := draft.Origin; !checked[o.Connection] {
			if err := session.CheckNoHold(tx, o.Project, o.Connection, ""); err != nil {
				return err
			}
			checked[o.Connection] = true
		}
	}
	project := job.Tasks[0].Origin.Project
	if job.Planned {
		return session.AdmitStarts(tx, caller, project, len(job.Tasks), 1)
	}
	return cmp.Or(session.AdmitStarts(tx, caller, project, len(job.Tasks), len(job.Tasks)), session.CheckRoom(tx, caller.Session(), len(job.Tasks)))
}
