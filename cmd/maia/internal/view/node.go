package view

import (
	"fmt"
	"strconv"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/host/doctor"
	"github.com/maiaos/maia/sdk/op"
)

// Node shows a running Node.
func Node(s *screen.Screen, node op.Node) {
	condition := "running"
	if node.Stopping {
		condition = "stopping"
	}
	facts(s, "",
		fact("Node", fmt.Sprintf("%s, pid %d, up %s", condition, node.PID, duration(time.Since(node.StartedAt)))),
		fact("Version", node.Version),
		fact("Home", node.Home),
		fact("Tier", string(node.Tier)),
		fact("Host authority", when(node.HostAuthority, "allowed")),
		fact("Slots", fmt.Sprintf("%d of %d in use", node.Live, node.Slots)),
		fact("Turns", fmt.Sprintf("%d running, %d queued", node.Running, node.Queued)),
	)
}

// NoNode shows what is known without a Node.
func NoNode(s *screen.Screen, version, home string, killed bool) {
	left := when(killed, "; it was killed, so agents may still run: `maia node start` adopts them, and `maia node stop` ends them")
	facts(s, "", fact("Node", "not running"+left), fact("Version", version), fact("Home", home))
}

// Checks shows the doctor's findings, each with its fix.
func Checks(s *screen.Screen, checks []doctor.Check) {
	styles := map[doctor.Status]screen.Style{doctor.OK: green, doctor.Warn: yellow, doctor.Fail: red}
	var rows []row
	for _, check := range checks {
		rows = append(rows, row{styles[check.Status].Of(string(check.Status)), bold.Of(check.Name), plain.Of(check.Detail)})
		if check.Fix != "" {
			rows = append(rows, row{{}, {}, dim.Of("fix: " + check.Fix)})
		}
	}
	s.Columns("", rows...)
}

// Receipts is a table of receipts.
func Receipts(s *screen.Screen, page op.Page[op.Receipt]) {
	list(s, page, "No receipts.", []string{"SEQ", "AT", "ACTOR", "OPERATION", "OUTCOME", "SUBJECT"}, func(r op.Receipt) row {
		return row{
			bold.Of(strconv.FormatInt(r.Seq, 10)), dim.Of(timestamp(r.At)), plain.Of(r.Actor), plain.Of(r.Operation),
			plain.Of(string(r.Outcome)), plain.Of(r.Subject),
		}
	})
}

// Events is a table of events.
func Events(s *screen.Screen, page op.Page[op.Event]) {
	list(s, page, "No events.", []string{"SEQ", "AT", "TYPE", "SUBJECT", "DETAIL"}, func(e op.Event) row {
		return row{bold.Of(strconv.FormatInt(e.Seq, 10)), dim.Of(timestamp(e.At)), plain.Of(e.Type), plain.Of(e.Subject), plain.Of(e.Detail)}
	})
}

// Event is one line of a stream of events.
func Event(s *screen.Screen, e op.Event) { s.Line(eventCells(e)...) }

func eventCells(e op.Event) row {
	return row{bold.F("%-5d ", e.Seq), dim.Of(timestamp(e.At)), plain.F("  %-20s  %s", e.Type, joined("  ", e.Subject, e.Detail))}
}

// Preview shows what a consequential operation would do.
func Preview(s *screen.Screen, preview op.Preview) {
	s.Line(bold.Of(preview.Summary))
	facts(s, "  ", preview.Details...)
	s.Block("  | ", plain.Of(preview.Body))
}

// Error shows a cause and the next step.
func Error(s *screen.Screen, err *op.Error) {
	s.EndLine()
	s.Text(red.Of("error: "))
	s.Text(plain.Of(err.Message))
	if s.EndLine(); err.Hint != "" {
		s.Text(dim.Of(" next: "))
		s.Text(plain.Of(err.Hint))
		s.EndLine()
	}
}
