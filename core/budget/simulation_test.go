package budget

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

const (
	projects, flood = 200, 1500
	slots           = 16
	// Every tenth Project has a daily budget that is too small for its work.
	tightTokens, callTokens = 450, 100
)

// world plays the host on a fake clock. Turns make a few model calls, and end in every way.
type world struct {
	*testing.T
	c        *journal.Change
	random   *rand.Rand
	sessions *session.Service
	active   []session.Activation
	weights  map[string]int
	tight    map[string]bool
	// starts has the Project of each turn, in the order of their starts.
	starts []string
}

func TestFairSharesWithinBudgets(t *testing.T) {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "maia.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	w := &world{T: t, random: rand.New(rand.NewPCG(7, 7)), weights: map[string]int{}, tight: map[string]bool{}}
	w.sessions = session.New(s, session.Host{Locate: func(*op.Session) {}, Require: func(string, op.Capability) error { return nil }})
	budgets := New(w.sessions, func(string) bool { return false })
	w.sessions.Follow(session.Follower{Runs: func(_ *journal.Change, head session.Head, _ session.Outcome, running bool) {
		if running {
			w.starts = append(w.starts, head.Project)
		}
	}})
	w.must(journal.Write(t.Context(), s, func(c *journal.Change) error {
		w.c, c.Now = c, time.Date(2027, 1, 4, 1, 0, 0, 0, time.Local)
		w.populate(budgets)
		for len(w.starts) < 3*w.totalWeight()+flood/10 && !t.Failed() {
			w.step()
		}
		w.checkShares()
		for day := 0; session.Load(c.Tx).Queued+session.Load(c.Tx).Running > 0 && !t.Failed(); {
			if !w.step() {
				if day, c.Now = day+1, c.Now.Add(24*time.Hour); day > 30 {
					t.Error("work is left that no day has room for")
				}
			}
		}
		c.Now = c.Now.AddDate(0, 2, 0) // which frees what unknown outcomes kept
		w.step()
		if left := w.reservations(); len(left) > 0 {
			t.Errorf("%d reservations never ended", len(left))
		}
		return nil
	}))
}

func (w *world) must(err error) {
	if err != nil {
		w.Error(err)
	}
}

func (w *world) populate(budgets *Service) {
	account, err := connection.Add(w.c, connection.Connection{Name: "test", Executor: "scripted"})
	w.must(err)
	_, err = budgets.Set(w.c, Scope{Kind: NodeScope, Per: op.Monthly}, op.Caps{MaxTokens: 1e7, MaxTurns: 1e5}, false)
	w.must(err)
	for i := range projects {
		p, err := project.Add(w.c, op.Project{Path: fmt.Sprint("/p", i), GitDir: fmt.Sprint("/p", i, "/.git")})
		w.must(err)
		weight := 1 + w.random.IntN(3)
		project.SetGuard(w.c, p, op.GuardChanges{Weight: &weight})
		if w.weights[p.ID], w.tight[p.ID] = weight, i%10 == 9; w.tight[p.ID] {
			_, err = budgets.Set(w.c, Scope{Kind: ProjectScope, ID: p.ID, Per: op.Daily}, op.Caps{MaxTokens: tightTokens}, false)
			w.must(err)
		}
		for range map[bool]int{true: flood, false: 4 * weight}[i == 0] {
			origin := session.Origin{Project: p.ID, Connection: account.ID, Title: store.NewID("t"), Prompt: "Go", Containment: op.Sandboxed}
			_, _, err = w.sessions.Create(w.c, origin)
			w.must(err)
		}
	}
}

func (w *world) totalWeight() (total int) {
	for _, weight := range w.weights {
		total += weight
	}
	return total
}

// step dispatches, and has each activation do one thing. It reports whether there was any.
func (w *world) step() bool {
	w.c.Now = w.c.Now.Add(time.Second)
	w.active = w.sessions.Dispatch(w.c, admission.Capacity{Slots: slots, IdleLimit: time.Minute}).Active
	for _, a := range w.active {
		orders, _ := session.OrdersFor(w.c.Tx, a.Session)
		end := func(state op.TurnState) op.Report { return op.Report{Ended: &op.TurnEnd{State: state}} }
		call := op.Report{Item: &op.Item{Kind: op.UsageItem, Usage: &op.Usage{InputTokens: callTokens, ModelCalls: 1}}}
		var reports []op.Report
		switch luck := w.random.IntN(20); {
		case orders.Interrupt:
			reports = []op.Report{end(op.TurnInterrupted)}
		case luck == 0:
			reports = []op.Report{end(op.TurnUnknown)}
		case luck < 6:
			reports = []op.Report{call, {Item: &op.Item{Kind: op.CommandItem}}}
		default:
			reports = []op.Report{call, end(op.TurnCompleted)}
		}
		for i := range reports {
			reports[i].Epoch, reports[i].Number, reports[i].Turn = a.Epoch, orders.Acked+int64(i)+1, orders.Turn
		}
		_, err := w.sessions.Accept(w.c, a, reports)
		if w.must(err); reports[len(reports)-1].Ended != nil {
			w.must(w.sessions.Deactivate(w.c, a, session.Exit{}))
		}
	}
	w.checkBudgets()
	return len(w.active) > 0
}

type heldBy struct {
	budget int64
	reservation
}

// It is an unbounded scan, which only a test may make.
var allReservations = store.Select(`SELECT budget, state, amount FROM reservations`, func(r *heldBy) store.Columns {
	return store.Columns{&r.budget, &r.state, store.JSON(&r.left)}
})

func (w *world) reservations() []heldBy { return allReservations.All(w.c.Tx) }

func (w *world) checkBudgets() {
	sums := map[int64]amount{}
	for _, r := range w.reservations() {
		sums[r.budget] = sums[r.budget].plus(r.left)
	}
	for _, b := range listBefore.All(w.c.Tx, store.Newest, projects) {
		if reserved := b.Held.plus(b.Pledged); reserved != sums[b.seq] {
			w.Errorf("%s counts %v as reserved, and its reservations come to %v", b.title(), reserved, sums[b.seq])
		} else if _, over := b.Spent.plus(reserved).within(b.Limit).exceeds(b.Limit); over {
			w.Errorf("%s has %v spent and %v reserved, of %v", b.title(), b.Spent, reserved, b.Limit)
		}
	}
}

// checkShares looks at the starts up to the last of the Projects' third round. All had work throughout.
func (w *world) checkShares() {
	counts, total, weights := map[string]int{}, 0, 0
	for id, weight := range w.weights {
		if !w.tight[id] {
			weights += weight
		}
	}
	for _, id := range w.starts {
		if total == 3*weights {
			break
		} else if counts[id]++; !w.tight[id] {
			total++
		}
	}
	for id, weight := range w.weights {
		share := float64(counts[id]) / float64(total) / (float64(weight) / float64(weights))
		if counts[id] == 0 || !w.tight[id] && math.Abs(share-1) > 0.05 {
			w.Errorf("a Project of weight %d had %d of %d starts: %.2f of its share", weight, counts[id], total, share)
		}
	}
}
