package view

import (
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/host/remote"
	"github.com/maiaos/maia/sdk/op"
)

// KnownNode is a row of `maia node list`.
type KnownNode struct {
	remote.Host
	Status *op.Node  `json:"status,omitzero"`
	Down   *op.Error `json:"down,omitzero" jsonschema:"why it gave no status"`
}

// Nodes is a table of Nodes, and then why each that is down is.
func Nodes(s *screen.Screen, page op.Page[KnownNode]) {
	list(s, page, "", []string{"NODE", "STATE", "HOST", "VERSION", "RUNNING", "QUEUED"}, func(n KnownNode) row {
		if n.Down != nil {
			return row{bold.Of(n.Name), red.Of("down"), plain.Of(n.Destination)}
		}
		return row{bold.Of(n.Name), green.Of("up"), plain.Of(n.Destination), plain.Of(n.Status.Version), plain.F("%d", n.Status.Running), plain.F("%d", n.Status.Queued)}
	})
	for _, n := range page.Items {
		if n.Down != nil {
			NodeDown(s, n.Name, n.Down)
		}
	}
}

// NodeDown says why, and what to do.
func NodeDown(s *screen.Screen, node string, why *op.Error) {
	s.Line(red.Of(node+" is down: "), plain.Of(why.Message), dim.Of("; "+why.Hint))
}

// NodeEvent is one line of a stream from several Nodes.
func NodeEvent(s *screen.Screen, node string, e op.Event) {
	s.Line(append(row{bold.F("%-10s ", node)}, eventCells(e)...)...)
}

// Registered confirms that a Node can now be reached.
func Registered(s *screen.Screen, h remote.Host) {
	s.Line(plain.Of("Registered "), bold.Of(h.Name), plain.F(": the Node in %s on %s.", h.Home, h.Destination))
	steps(s, fact("Status", "maia --node "+h.Name+" status"))
}

// Installed confirms an install.
func Installed(s *screen.Screen, n KnownNode) {
	s.Line(plain.F("Installed maia %s on ", n.Status.Version), bold.Of(n.Name), plain.F(". Its Node has %s running.", Count(n.Status.Running, "turn")))
	steps(s, fact("Agents", "maia --node "+n.Name+" setup"), fact("At boot", "maia --node "+n.Name+" node service install"))
}
