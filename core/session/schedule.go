package session

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// The order of work. Projects take turns, each for as many starts as its weight: deficit round robin in which every
// start costs one. Only the Project whose turn it is can have a deficit, so one stored row is the whole state.
//
// Within a Project, a lane holds the Sessions of one Connection and Agent. What keeps its first from starting mostly
// keeps the rest too, so a decision reads a few rows however long the queue is.

// Class is a turn's priority within its Project.
type Class int64

// The classes, from the first served.
const (
	RecoveryClass Class = iota + 1
	PersonClass
	RoutineClass
	ChildClass
)

func (c Class) String() string {
	return [...]string{"", "recovery", "person", "routine", "child"}[c]
}

// agingAfter is the wait that lifts a turn by one class, short of recovery.
const agingAfter = time.Minute

const (
	isReady   = `state = 'queued' AND busy = '' AND NOT barred AND NOT resting`
	fromReady = `FROM sessions s INDEXED BY sessions_ready WHERE ` + isReady + ` AND NOT granted `
	entryRow  = `SELECT seq, connection, lane, next_rank, (SELECT queued_at FROM turns t WHERE t.seq = next_turn) `
)

// entry is a Session with a turn to start.
type entry struct {
	session          int64
	connection, lane string
	// rank holds the turn's class, and below that its place.
	rank     int64
	queuedAt time.Time
}

const (
	placeBits = 48
	// lookAhead is how many of a lane are tried. A Session with a long history may need more budget than the next.
	lookAhead = 8
)

func entryColumns(e *entry) store.Columns {
	return store.Columns{&e.session, &e.connection, &e.lane, &e.rank, store.Time(&e.queuedAt)}
}

func (e entry) agedRank(now time.Time) int64 {
	if Class(e.rank>>placeBits) > PersonClass && now.Sub(e.queuedAt) >= agingAfter {
		return e.rank - 1<<placeBits
	}
	return e.rank
}

type round struct {
	project string
	deficit int
}

var (
	selectRound  = store.Select(`SELECT project, deficit FROM round WHERE id = 1`, func(r *round) store.Columns { return store.Columns{&r.project, &r.deficit} })
	setRound     = store.SQL(`UPDATE round SET project = ?, deficit = ? WHERE id = 1`)
	projectAfter = store.Scalar[string](`SELECT project ` + fromReady + `AND project > ? ORDER BY project LIMIT 1`)
	laneAfter    = store.Scalar[string](`SELECT lane ` + fromReady + `AND project = ? AND lane > ? ORDER BY lane LIMIT 1`)
	entryFrom    = store.Select(entryRow+fromReady+`AND project = ? AND lane = ? AND next_rank >= ? ORDER BY next_rank LIMIT 1`, entryColumns)
	allGranted   = store.Select(entryRow+`FROM sessions INDEXED BY sessions_granted WHERE granted ORDER BY granted`, entryColumns)
	stillReady   = store.Scalar[bool](`SELECT ` + isReady + ` FROM sessions WHERE seq = ?`)
	setGranted   = store.SQL(`UPDATE sessions SET granted = ? WHERE seq = ?`)
	runningOn    = store.Scalar[int](`SELECT count(*) FROM activations CROSS JOIN sessions ON seq = session WHERE running_turn AND connection = ?`)
)

// schedule is one step's view of the queue.
type schedule struct {
	*Service
	c *journal.Change
	// room is how many more turns each Connection takes.
	room map[string]int
}

// choose returns the Sessions that have won a slot, in order. A win is stored, since the slot may take a while to be vacated.
func (s schedule) choose(slots int) (won []int64) {
	for _, e := range allGranted.All(s.c.Tx) {
		if stillReady.One(s.c.Tx, e.session) && s.roomOn(e.connection) > 0 {
			won, s.room[e.connection] = append(won, e.session), s.room[e.connection]-1
		} else {
			setGranted.Exec(s.c.Tx, 0, e.session)
		}
	}
	for len(won) < slots {
		e, found := s.next()
		if !found {
			break
		}
		won, s.room[e.connection] = append(won, e.session), s.room[e.connection]-1
		setGranted.Exec(s.c.Tx, s.c.Now.UnixMilli()<<16+int64(len(won)), e.session)
	}
	return won
}

// next makes one decision.
func (s schedule) next() (e entry, found bool) {
	r := selectRound.One(s.c.Tx)
	if r.deficit > 0 {
		e, found = s.nextIn(r.project)
	}
	for tried := map[string]bool{}; !found; tried[r.project] = true {
		if r.project = projectAfter.One(s.c.Tx, r.project); r.project == "" {
			r.project = projectAfter.One(s.c.Tx, "")
		}
		if r.project == "" || tried[r.project] {
			return e, false
		}
		if e, found = s.nextIn(r.project); found {
			r.deficit = project.Guard(s.c.Tx, r.project).Weight
		}
	}
	setRound.Exec(s.c.Tx, r.project, r.deficit-1)
	return e, true
}

func (s schedule) nextIn(projectID string) (entry, bool) {
	var firsts []entry // of each class in each lane
	for lane := laneAfter.One(s.c.Tx, projectID, ""); lane != ""; lane = laneAfter.One(s.c.Tx, projectID, lane) {
		for e := entryFrom.One(s.c.Tx, projectID, lane, 0); e.session != 0 && s.roomOn(e.connection) > 0; {
			firsts = append(firsts, e)
			e = entryFrom.One(s.c.Tx, projectID, lane, (e.rank>>placeBits+1)<<placeBits)
		}
	}
	slices.SortFunc(firsts, func(a, b entry) int { return cmp.Compare(a.agedRank(s.c.Now), b.agedRank(s.c.Now)) })
	for _, e := range firsts {
		for range lookAhead {
			head := headBySeq.One(s.c.Tx, e.session)
			if s.funded(head) {
				return e, true
			}
			if e = entryFrom.One(s.c.Tx, projectID, e.lane, e.rank+1); e.session == 0 || head.last == 0 {
				break
			}
		}
	}
	return entry{}, false
}

func (s schedule) roomOn(id string) int {
	if _, known := s.room[id]; !known {
		s.room[id] = roomOn(s.c.Tx, connection.StandingOf(s.c.Tx, id))
	}
	return s.room[id]
}

func roomOn(tx *store.Tx, account connection.Standing) int {
	switch {
	case account.State != op.AccountReady:
		return 0
	case account.Slots == 0:
		return math.MaxInt
	}
	return account.Slots - runningOn.One(tx, account.ID)
}

// funded has the followers set aside what a Session's next turn needs. One that can never have it fails.
func (s schedule) funded(head Head) bool {
	t := turnBySeq.One(s.c.Tx, head.next)
	for _, f := range s.followers {
		if f.Funds == nil {
			continue
		}
		if funded, never := f.Funds(s.c, head, t.outcome()); never != nil {
			if t.wake && t.StartedAt.IsZero() {
				s.composeWake(s.c, head, t)
			}
			s.end(s.c, head, t, op.TurnFailed, never)
			s.changed(s.c, head.Seq)
			return false
		} else if !funded {
			return false
		}
	}
	return true
}
