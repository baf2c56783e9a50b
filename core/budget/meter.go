package budget

import (
	"cmp"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// meter is what one Session has used, and how its running turn stands.
type meter struct {
	Spent amount
	// Call is the cost of its last model call.
	Call amount
	// Since is when the time of its running turn was last charged, in Unix milliseconds.
	Since int64
	// Stepped means that its last item was a command, an edit or a tool call, so that another model call is to come.
	Stepped bool
	// Short means that the last try to reserve failed.
	Short bool
	// DueAt is when its reserved time runs out.
	DueAt int64
}

var (
	selectMeter   = store.Select(`SELECT meter FROM meters WHERE session = ?`, func(m *meter) store.Columns { return store.Columns{store.JSON(m)} })
	upsertMeter   = store.SQL(`INSERT OR REPLACE INTO meters (session, due_at, meter) VALUES (?, ?, ?)`)
	reviseRunning = store.SQL(`UPDATE meters SET due_at = ? WHERE session IN (SELECT id FROM activations CROSS JOIN sessions ON seq = session WHERE running_turn)`)
	firstDue      = store.Select(`SELECT session, due_at FROM meters WHERE due_at > 0 ORDER BY due_at LIMIT 1`,
		func(d *deadline) store.Columns { return store.Columns{&d.session, store.Time(&d.at)} })
	startedBy = store.Scalar[string](`SELECT id FROM sessions WHERE starter = ? AND starter <> ''`)
)

type deadline struct {
	session string
	at      time.Time
}

func meterOf(tx *store.Tx, head session.Head) meter { return selectMeter.One(tx, head.ID) }

func (m meter) save(tx *store.Tx, head session.Head) {
	upsertMeter.Exec(tx, head.ID, m.DueAt, store.Encode(m))
}

// spentBelow is what a Session and its descendants have used.
func spentBelow(tx *store.Tx, id string) amount {
	spent := selectMeter.One(tx, id).Spent
	for _, child := range startedBy.All(tx, id) {
		spent = spent.plus(spentBelow(tx, child))
	}
	return spent
}

// charge moves what a turn has used, its time since the last charge included, from its reservations to what is spent.
// It returns the budgets over it.
func (m *meter) charge(c *journal.Change, head session.Head, turn int64, used op.Usage, newTurns int64) []budget {
	cost := amount{tokens: used.Tokens(), turns: newTurns, micros: microsOf(used.Cost)}
	call := amount{tokens: cost[tokens], micros: cost[micros]}
	first := call.less(call.within(m.Call)) // the dimensions in which the Session has had no call yet
	if m.Since != 0 {
		cost[millis] = max(0, c.Now.UnixMilli()-m.Since)
	}
	record(c.Tx, session.BillingOf(c.Tx, head.ID), used, cost)
	budgets := over(c.Tx, head.ID)
	for i := range budgets {
		b := &budgets[i]
		b.Spent, b.FirstCall = b.Spent.plus(cost), first.or(b.FirstCall)
		b.reserve(c.Tx, turn, held, reservationOf.One(c.Tx, turn, b.seq).left.less(cost))
		b.makeWay(c.Tx)
		b.save(c.Tx)
	}
	m.Spent, m.Call, m.Since = m.Spent.plus(cost), call.or(m.Call), c.Now.UnixMilli()
	return budgets
}

// renew reserves a running turn's next step. Without that it is interrupted: at once if its time is up, and otherwise as
// soon as it is clear that the model would be called again.
func (s *Service) renew(c *journal.Change, head session.Head, m *meter, budgets []budget, turn int64, calledAgain bool) {
	stakes, short := hold(c.Tx, budgets, *m, turn, false)
	if short != nil && (m.Stepped || m.Short && calledAgain || short.dimension == millis) {
		s.sessions.CutShort(c, head, short.failure())
		m.DueAt = 0
		return
	}
	m.Short, m.DueAt = short != nil, 0
	for i, b := range budgets {
		left := b.room(c.Tx, turn)[millis]
		if short == nil {
			left = stakes[i][millis]
		}
		if due := c.Now.UnixMilli() + left; b.Limit[millis] > 0 && left == 0 {
			s.sessions.CutShort(c, head, shortage{b, millis}.failure())
		} else if b.Limit[millis] > 0 {
			m.DueAt = min(cmp.Or(m.DueAt, due), due)
			c.Wake(session.Queue) // the dispatcher keeps the time
		}
	}
}

// clock starts or stops a turn's time.
func (s *Service) clock(c *journal.Change, head session.Head, turn session.Outcome, running bool) {
	m := meterOf(c.Tx, head)
	var newTurns int64
	if running && isNew(turn) {
		newTurns = 1
	}
	budgets := m.charge(c, head, turn.Seq, op.Usage{}, newTurns)
	m.Stepped, m.Short = false, false
	if running {
		s.renew(c, head, &m, budgets, turn.Seq, false)
	} else {
		m.Since, m.DueAt = 0, 0
	}
	m.save(c.Tx, head)
}

func (s *Service) reported(c *journal.Change, head session.Head, turn int64, item op.Item) {
	if item.Usage == nil && anyBudget.One(c.Tx) == 0 {
		return
	}
	m := meterOf(c.Tx, head)
	if item.Kind != op.UsageItem {
		m.Stepped = item.Kind.IsStep()
	}
	if item.Usage != nil {
		s.renew(c, head, &m, m.charge(c, head, turn, *item.Usage, 0), turn, item.Usage.Tokens() > 0)
		m.Stepped = false // the next step may be the turn's last words
	} else if m.Short {
		s.renew(c, head, &m, over(c.Tx, head.ID), turn, false)
	}
	m.save(c.Tx, head)
}

// due starts new periods, and renews the turns whose reserved time has run out.
func (s *Service) due(c *journal.Change) time.Time {
	nextReset := reset(c)
	for {
		first, found := firstDue.Find(c.Tx)
		if !found || first.at.After(c.Now) {
			return admission.Earlier(nextReset, first.at)
		}
		head := session.Get(c.Tx, first.session)
		m := meterOf(c.Tx, head)
		s.renew(c, head, &m, m.charge(c, head, head.Active(), op.Usage{}, 0), head.Active(), false)
		m.save(c.Tx, head)
	}
}
