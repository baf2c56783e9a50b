package agentio

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Meter reports one turn's usage, and with it the account's quota. One goroutine at a time uses it.
type Meter struct {
	Report executor.Reporter
	quota  *op.Quota // not reported yet
}

// Window is one of an account's usage windows. resetsAt is in seconds since 1970, or zero when it is unknown.
func Window(usedPercent float64, resetsAt int64) op.Quota {
	window := op.Quota{UsedPercent: usedPercent}
	if resetsAt > 0 {
		window.ResetsAt = time.Unix(resetsAt, 0).UTC()
	}
	return window
}

// byFullness orders windows. Of two that are as full, the one that resets later holds the account up longer.
func byFullness(a, b op.Quota) int {
	return cmp.Or(cmp.Compare(a.UsedPercent, b.UsedPercent), a.ResetsAt.Compare(b.ResetsAt))
}

// Note keeps the fullest window for the next usage item.
func (m *Meter) Note(windows []op.Quota) {
	if len(windows) > 0 {
		m.quota = new(slices.MaxFunc(windows, byFullness))
	}
}

// Add reports an increment, unless there is nothing to tell.
func (m *Meter) Add(used op.Usage) {
	if used != (op.Usage{}) || m.quota != nil {
		m.Report.Item(op.Item{ID: "usage_" + rand.Text(), Kind: op.UsageItem, Usage: &used, Quota: m.quota})
		m.quota = nil
	}
}

// Flush reports a quota that came after the turn's last usage.
func (m *Meter) Flush() { m.Add(op.Usage{}) }
