package codex

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/op"
)

// quotaUpdated names no turn, since it is about the account.
const quotaUpdated = "account/rateLimits/updated"

func windowsOf(params gjson.Result) (windows []op.Quota) {
	for _, name := range []string{"primary", "secondary"} {
		if window := params.Get("rateLimits." + name); window.IsObject() {
			windows = append(windows, agentio.Window(window.Get("usedPercent").Float(), window.Get("resetsAt").Int()))
		}
	}
	return windows
}

// spentUntil is when the last of an account's spent windows resets, or the zero time.
func spentUntil(windows []op.Quota) (until time.Time) {
	for _, window := range windows {
		if window.UsedPercent >= 100 && window.ResetsAt.After(until) {
			until = window.ResetsAt
		}
	}
	return until
}
