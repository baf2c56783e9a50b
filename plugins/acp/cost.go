package acp

import "github.com/tidwall/gjson"

// bill turns the agent's running total for a whole conversation into increments.
type bill struct {
	total, reported float64
	// unknown is set after a resume, until the agent says what the earlier turns have cost.
	unknown bool
	told    bool
}

// note takes any update, and ignores all but a cost in US dollars.
func (b *bill) note(update gjson.Result) {
	amount := update.Get("cost.amount")
	if update.Get("sessionUpdate").Str == "usage_update" && update.Get("cost.currency").Str == "USD" && amount.Type == gjson.Number {
		b.total, b.told = amount.Num, true
	}
}

// settle returns the cost since it was last called, or zero when that is not known.
func (b *bill) settle() (cost float64) {
	if !b.unknown {
		cost = max(b.total-b.reported, 0)
	}
	b.reported, b.unknown = b.total, b.unknown && !b.told
	return cost
}
