package dashboard

import (
	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// Snapshot prints the dashboard once, with the IDs and the commands that a person would otherwise not need.
func Snapshot(s *screen.Screen, o fleet.Overview) {
	s.Line(append(counts(o), dim.Of(when(spentToday(o) != "", " · "+spentToday(o))))...)
	if len(o.Inbox) > 0 {
		section(s, "Needs you")
	}
	for _, need := range o.Inbox {
		mark := badge(need.Kind)
		s.Fit(mark, mark.Style.Of(need.Word+": "), bold.Of(need.Title), plain.Of(when(need.Text != "", "  "+oneLine(need.Text))))
		s.Line(dim.Of("  $ " + need.Command))
	}
	section(s, "Fleet")
	var rows []row
	for _, branch := range o.Tree() {
		name, _, state := branchCells(entry{Branch: branch})
		rows = append(rows, row{plain.Of(screen.Frame([]row{name}, false)), state, dim.Of(when(branch.Session != nil, view.Short(branch.Key)))})
	}
	if s.Columns("", rows...); len(o.Sessions) == 0 {
		view.Sessions(s, op.Page[op.Session]{})
	} else if o.More {
		s.Line(dim.Of("`maia session list --all` has the older Sessions."))
	}
	if len(o.Queue) > 0 {
		section(s, "Queue")
		view.Queue(s, op.Page[op.QueueEntry]{Items: o.Queue})
	}
}
