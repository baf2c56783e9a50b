package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/op"
)

const liveSessions = 16

// memory charges Maia with every process of a Session but the agent's own, and with what the Node grows by.
func (b bench) memory() {
	w, c := b.agentWorld("codex")
	defer w.Close()
	node := must(c.Call(b.ctx, op.NodeStatus, op.None{})).PID
	added := -mebibytes(node, "Pss")
	for range liveSessions {
		b.firstTurn(w, c)
	}
	time.Sleep(time.Second) // for the last snapshot
	added += mebibytes(node, "Pss")
	var agents []float64
	for pid := range rig.ProcessesUnder(string(w.Home)) {
		if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); strings.HasPrefix(filepath.Base(program), "codex") {
			agents = append(agents, mebibytes(pid, "Rss"))
		} else {
			added += mebibytes(pid, "Pss")
		}
	}
	if len(agents) != liveSessions {
		check(fmt.Errorf("%d agents are live, not %d", len(agents), liveSessions))
	}
	report("Added PSS per Session, 16 live", "MiB", added/liveSessions, "Codex's RSS", percentile(agents, 50), atMost(1.0/15))
}
