// Package budget counts what turns use, and keeps that within limits.
//
// No turn's cost is known beforehand, so a turn reserves what its next step should cost, in every budget over it: when it
// is queued, and again after each model call. One that cannot is interrupted before it spends more.
package budget

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// The kinds of scope.
const (
	SessionScope    = "session"
	AgentScope      = "agent"
	ProjectScope    = "project"
	ConnectionScope = "connection"
	NodeScope       = "node"
)

// Scope names what one budget is for.
type Scope struct {
	Kind string
	// ID is an Agent's name, and empty for the Node.
	ID, Name string
	Per      op.Period
}

type budget struct {
	Scope
	seq      int64
	resetsAt time.Time
	tally
}

type tally struct {
	Limit, Spent amount
	// Held is reserved for turns that have started. Pledged is for queued ones, which give way to those.
	Held, Pledged amount
	// FirstCall is what the latest Session's first model call cost.
	FirstCall amount
}

const row = `SELECT seq, kind, scope, name, period, resets_at, tally FROM budgets `

func columns(b *budget) store.Columns {
	return store.Columns{&b.seq, &b.Kind, &b.ID, &b.Name, &b.Per, store.Time(&b.resetsAt), store.JSON(&b.tally)}
}

var (
	insert       = store.SQL(`INSERT INTO budgets (kind, scope, name, period, resets_at, tally) VALUES (?, ?, ?, ?, ?, ?)`)
	update       = store.SQL(`UPDATE budgets SET tally = ?, resets_at = ? WHERE seq = ?`)
	remove       = store.SQL(`DELETE FROM budgets WHERE seq = ?`)
	anyBudget    = store.Scalar[int64](`SELECT coalesce(max(seq), 0) FROM budgets`)
	ofScope      = store.Select(row+`WHERE kind = ? AND scope = ?`, columns)
	listBefore   = store.Select(row+`WHERE seq < ? ORDER BY seq DESC LIMIT ?`, columns)
	firstToReset = store.Select(row+`WHERE resets_at > 0 ORDER BY resets_at LIMIT 1`, columns)
)

// Service runs the budgets of one Node.
type Service struct {
	sessions *session.Service
	// reportsCost says whether an executor gives its vendor's own figure for money.
	reportsCost func(executor string) bool
}

// New makes budgets follow turns.
func New(sessions *session.Service, reportsCost func(executor string) bool) *Service {
	s := &Service{sessions, reportsCost}
	sessions.Follow(session.Follower{
		Aimed: s.aim, Admits: s.admits, Queued: pledge, Funds: s.fund, Lacks: s.lacks, Runs: s.clock, Reported: s.reported, Ends: settle, Due: s.due,
	})
	return s
}

// Register serves the operations that need no I/O.
func (s *Service) Register(r *registry.Registry) {
	r.Query(op.NodeUsage, report)
	r.Query(op.BudgetList, func(tx *store.Tx, _ admission.Principal, in op.Paging) (op.Page[op.Budget], error) {
		before, err := store.Position(in, store.Newest)
		return store.PageOf(in, listBefore.All(tx, before, store.Fetch(in)), func(b budget) (op.Budget, int64) { return b.shown(), b.seq }), err
	})
}

// over lists the budgets that a Session's turns count against.
func over(tx *store.Tx, id string) (budgets []budget) {
	if anyBudget.One(tx) == 0 {
		return nil
	}
	billing := session.BillingOf(tx, id)
	budgets = ofScope.All(tx, SessionScope, id)
	for above := billing.Starter; above != ""; above = session.BillingOf(tx, above).Starter {
		budgets = append(budgets, ofScope.All(tx, SessionScope, above)...)
	}
	return slices.Concat(budgets, ofScope.All(tx, AgentScope, billing.Agent), ofScope.All(tx, ProjectScope, billing.Project),
		ofScope.All(tx, ConnectionScope, billing.Connection), ofScope.All(tx, NodeScope, ""))
}

func find(tx *store.Tx, scope Scope) (budget, bool) {
	for b := range ofScope.Each(tx, scope.Kind, scope.ID) {
		if b.Per == scope.Per {
			return b, true
		}
	}
	return budget{Scope: scope}, false
}

func (b budget) save(tx *store.Tx) {
	update.Exec(tx, store.Encode(b.tally), max(0, b.resetsAt.UnixMilli()), b.seq)
}

func (b budget) shown() op.Budget {
	return op.Budget{
		Scope: b.Kind, Name: b.Name, Per: b.Per, ResetsAt: b.resetsAt,
		Limit: b.Limit.shown(), Spent: b.Spent.shown(), Reserved: b.Held.plus(b.Pledged).shown(),
	}
}

// title names a budget in a sentence.
func (b budget) title() string {
	owner := map[string]string{SessionScope: "Session", AgentScope: "the Agent", ProjectScope: "the Project", ConnectionScope: "the Connection", NodeScope: "the Node"}[b.Kind]
	return "the " + map[op.Period]string{op.Daily: "daily ", op.Monthly: "monthly "}[b.Per] + "budget of " + strings.TrimSpace(owner+" "+b.Name)
}

// period returns the start of the period that holds a time, and the start of the next.
func period(per op.Period, now time.Time) (start, next time.Time) {
	year, month, day := now.Local().Date()
	switch per {
	case op.Daily:
		return time.Date(year, month, day, 0, 0, 0, 0, time.Local), time.Date(year, month, day+1, 0, 0, 0, 0, time.Local).UTC()
	case op.Monthly:
		return time.Date(year, month, 1, 0, 0, 0, 0, time.Local), time.Date(year, month+1, 1, 0, 0, 0, 0, time.Local).UTC()
	}
	return start, next
}

// Set makes or changes a budget. What was used before it, in its period or in its Session's life, counts.
func (s *Service) Set(c *journal.Change, scope Scope, caps op.Caps, release bool) (op.Budget, error) {
	b, found := find(c.Tx, scope)
	if b.Limit = amountOf(caps).or(b.Limit); b.Limit == (amount{}) {
		return op.Budget{}, op.Errorf(op.Invalid, "a budget needs a limit").Next("give --max-tokens, --max-turns, --max-time or --max-cost")
	}
	if !found {
		_, b.resetsAt = period(b.Per, c.Now)
		b.Spent = spentBefore(c.Tx, scope)
		b.seq = insert.Exec(c.Tx, b.Kind, b.ID, b.Name, b.Per, 0, store.Encode(b.tally))
	}
	if release {
		b.releaseKept(c.Tx)
	}
	b.makeWay(c.Tx)
	b.save(c.Tx)
	reviseRunning.Exec(c.Tx, c.Now.UnixMilli()) // the turns that run come under it at the next step
	c.Wake(session.Queue)
	c.Emit("budget.set", cmp.Or(b.ID, NodeScope), string(b.Per))
	return b.shown(), nil
}

// Remove ends a budget, with its reservations.
func Remove(c *journal.Change, scope Scope) (op.Budget, error) {
	b, found := find(c.Tx, scope)
	if !found {
		return op.Budget{}, op.Errorf(op.NotFound, "%s is not set", b.title()).Next("see `maia budget list`")
	}
	remove.Exec(c.Tx, b.seq)
	c.Wake(session.Queue)
	c.Emit("budget.removed", cmp.Or(b.ID, NodeScope), string(b.Per))
	return b.shown(), nil
}

// aim gives a Session the budget that it is asked to work within. A goal counts its own turns.
func (s *Service) aim(c *journal.Change, head session.Head, aim session.Aim) {
	caps := aim.Wanted.Caps
	if aim.Wanted.Check != "" || aim.Merge {
		caps.MaxTurns = 0
	}
	if caps != (op.Caps{}) {
		_, _ = s.Set(c, Scope{Kind: SessionScope, ID: head.ID, Name: head.Short()}, caps, false) // it has a limit
	}
}

// reset starts each budget whose period has ended again, and returns when the next will have.
func reset(c *journal.Change) time.Time {
	for {
		b, found := firstToReset.Find(c.Tx)
		if !found || b.resetsAt.After(c.Now) {
			return b.resetsAt
		}
		_, b.resetsAt = period(b.Per, c.Now)
		b.Spent, b.FirstCall = spentBefore(c.Tx, b.Scope), amount{}
		b.releaseKept(c.Tx)
		b.save(c.Tx)
	}
}
