package budget

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// isNew reports whether starting a turn counts as one. Going on after a pause or a cut does not.
func isNew(turn session.Outcome) bool { return !turn.Free && turn.StartedAt.IsZero() }

// checkPriced refuses work whose cost a budget must count and nobody could tell.
func (s *Service) checkPriced(tx *store.Tx, head session.Head, budgets []budget) *op.Error {
	i := slices.IndexFunc(budgets, func(b budget) bool { return b.Limit[micros] > 0 })
	if i < 0 {
		return nil
	}
	billing := session.BillingOf(tx, head.ID)
	if _, priced := connection.PriceOf(tx, billing.Connection, billing.Model); priced || s.reportsCost(billing.Executor) {
		return nil
	}
	return op.Errorf(op.Invalid, "%s limits money, and the cost of %s is unknown", budgets[i].title(), cmp.Or(billing.Model, billing.Executor)).
		Next("give its dollars for a million tokens: `maia connection update %s --price INPUT/CACHED/OUTPUT`", connection.StandingOf(tx, billing.Connection).Name)
}

// admits refuses a turn that a Session's budget has no room for. Under any other budget it waits.
func (s *Service) admits(tx *store.Tx, head session.Head, free bool) error {
	budgets := over(tx, head.ID)
	if budgets == nil {
		return nil
	}
	if err := s.checkPriced(tx, head, budgets); err != nil {
		return err
	}
	budgets = slices.DeleteFunc(budgets, func(b budget) bool { return b.Per != "" })
	for i, b := range budgets {
		budgets[i].Held = b.Held.plus(b.Pledged)
	}
	if _, short := firstShortage(tx, budgets, meterOf(tx, head), head.Active(), !free); short != nil {
		failure := short.failure()
		return op.Errorf(op.OverBudget, "%s", failure.Message).Next("%s", failure.Hint)
	}
	return nil
}

// pledge reserves a turn's first step as it is queued, in every budget or in none.
func pledge(c *journal.Change, head session.Head, turn session.Outcome, _ bool) {
	budgets := over(c.Tx, head.ID)
	if budgets == nil {
		return
	}
	crowded := slices.Clone(budgets)
	for i, b := range budgets {
		crowded[i].Held = b.Held.plus(b.Pledged)
	}
	stakes, _ := firstShortage(c.Tx, crowded, meterOf(c.Tx, head), turn.Seq, isNew(turn))
	for i, stake := range stakes {
		budgets[i].reserve(c.Tx, turn.Seq, pledged, stake)
		budgets[i].save(c.Tx)
	}
}

// fund is for a turn that the scheduler has chosen. Its reservation now comes before every pledge, so that a Project
// which floods the queue cannot pledge a shared budget away from the others.
func (s *Service) fund(c *journal.Change, head session.Head, turn session.Outcome) (funded bool, never *op.Failure) {
	budgets := over(c.Tx, head.ID)
	if budgets == nil {
		return true, nil
	}
	if err := s.checkPriced(c.Tx, head, budgets); err != nil {
		return false, &op.Failure{Reason: op.BudgetSpent, Message: err.Message, Hint: err.Hint}
	}
	m := meterOf(c.Tx, head)
	_, short := hold(c.Tx, budgets, m, turn.Seq, isNew(turn))
	if short != nil && (short.Per == "" || m.Call[short.dimension] > short.Limit[short.dimension]) { // no new period would help
		return false, short.failure()
	}
	return short == nil, nil
}

func (s *Service) lacks(tx *store.Tx, head session.Head, turn session.Outcome) string {
	_, short := firstShortage(tx, over(tx, head.ID), meterOf(tx, head), turn.Seq, isNew(turn))
	if short == nil || short.Per == "" {
		return ""
	}
	return fmt.Sprintf("room in %s, which starts again at %s", short.title(), short.resetsAt.Local().Format(time.DateTime))
}

// settle releases what an ended turn has not used, unless nobody knows what it used.
func settle(c *journal.Change, head session.Head, turn session.Outcome) {
	for _, b := range over(c.Tx, head.ID) {
		r := reservationOf.One(c.Tx, turn.Seq, b.seq)
		switch {
		case r.state == held && turn.State == op.TurnUnknown:
			b.reserve(c.Tx, turn.Seq, kept, r.left)
		case r.state == held && turn.Usage.Unpriced > 0 && r.left[micros] > 0:
			b.reserve(c.Tx, turn.Seq, kept, amount{micros: r.left[micros]})
		default:
			b.reserve(c.Tx, turn.Seq, "", amount{})
		}
		b.save(c.Tx)
	}
}
