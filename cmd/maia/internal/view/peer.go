package view

import (
	"fmt"
	"strings"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/plugins/a2a"
	"github.com/maiaos/maia/sdk/op"
)

// PeerEnrolled shows a new peer's terms, and its credential.
func PeerEnrolled(s *screen.Screen, peer a2a.Enrolled) {
	s.Line(plain.Of("Enrolled the peer "), bold.Of(peer.Name), plain.Of("."))
	facts(s, "  ", fact("Project", peer.Project), fact("Agents", strings.Join(peer.Agents, ", ")),
		fact("tokens", fmt.Sprintf("%s a task, %s a day", number(peer.TaskTokens), number(peer.DailyTokens))),
		fact("rate", fmt.Sprintf("%s a minute, %s", Count(peer.PerMinute, "request"), Count(peer.OpenTasks, "open task"))))
	s.Line(plain.Of("Its bearer credential is shown only now:"))
	s.Line()
	s.Line(plain.Of(peer.Credential))
	steps(s, fact("Its URL", "maia extension show "+a2a.Name))
}

// PeerStandings is a table of peers.
func PeerStandings(s *screen.Screen, page op.Page[a2a.Standing]) {
	list(s, page, "No peers. Add one with: maia peer add NAME --agent AGENT", []string{"NAME", "PROJECT", "AGENTS", "OPEN", "TOKENS IN 24H"}, func(peer a2a.Standing) row {
		return row{
			bold.Of(peer.Name), plain.Of(peer.Project), plain.Of(strings.Join(peer.Agents, ", ")),
			plain.F("%d of %d", peer.Open, peer.OpenTasks), plain.F("%s of %s", number(peer.Tokens), number(peer.DailyTokens)),
		}
	})
}

// PeerRemoved confirms a removal.
func PeerRemoved(s *screen.Screen, peer a2a.Removed) {
	s.Line(plain.Of("Removed the peer "), bold.Of(peer.Name), plain.Of(when(peer.Cancelled > 0, ", and cancelled "+Count(peer.Cancelled, "task"))+"."))
}
