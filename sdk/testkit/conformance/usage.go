package conformance

import (
	"fmt"
	"math"
	"slices"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/testkit/model"
)

// Usage is the sum of the turn's usage items.
func (t *Turn) Usage() (sum op.Usage) {
	for _, item := range t.Items(op.UsageItem) {
		sum = sum.Plus(*item.Usage)
	}
	return sum
}

// WantCost wants the turn to cost so much, with no tokens after its last figure, which a Node would price again.
func (t *Turn) WantCost(want float64) {
	t.session.Helper()
	covered := false
	for _, item := range t.Items(op.UsageItem) {
		covered = item.Usage.Cost > 0 || covered && item.Usage.Tokens() == 0
	}
	used := t.Usage()
	t.Want(covered && used.Unpriced == 0 && math.Abs(used.Cost-want) < 1e-9, fmt.Sprintf("a cost of %g that covers every token", want))
}

// WantQuotas wants the windows of a script's quota steps, in order, and no others.
func (t *Turn) WantQuotas(percents ...float64) {
	t.session.Helper()
	var got []float64
	for _, item := range t.Items(op.UsageItem) {
		if item.Quota != nil {
			got = append(got, item.Quota.UsedPercent)
			t.Want(item.Quota.ResetsAt.Unix() == model.LimitResetsAt, "the end of the fullest window")
		}
	}
	t.Want(slices.Equal(slices.Compact(got), percents), fmt.Sprint("the quotas ", percents))
}

// WantCostsAsIncrements wants each model call to cost the same: in a later turn, after a resume, and after a kill.
func (s *Session) WantCostsAsIncrements() {
	each := s.Complete("Hello").Usage().Cost
	s.Complete(";; run true").WantCost(2 * each)
	s.Stop()
	s.Complete("Resumed").WantCost(each)
	s.Kill()
	s.Complete("Revived").WantCost(each)
}

// checkUsageAfterEachCall plays a Node that interrupts a turn at its token limit.
func checkUsageAfterEachCall(s *Session) {
	if s.usageAtEnd {
		s.Skip("the agent tells its usage only when a turn ends")
	}
	turn := s.Begin(";; run true ;; run true ;; hold third")
	turn.await("the usage of two calls", func(op.Report) bool { return turn.Usage().ModelCalls == 2 })
	turn.Want(turn.Usage().InputTokens == 200 && turn.Usage().OutputTokens == 20, "200 tokens in and 20 out")
	s.Must(s.Model.AwaitHold(s.ctx, "third", 1))
	turn.Interrupt()
	turn.Ends(op.TurnInterrupted).Want(turn.Usage().InputTokens <= 300 && turn.Usage().OutputTokens < 30, "no call to count twice")
	turn.Want(!declares(op.CanPrice) || turn.Usage().Cost > 0, "an interrupted turn to have a cost")
}
