package view

import (
	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Storage lists what takes space, the largest first.
func Storage(s *screen.Screen, storage op.Storage) {
	heading := []string{"SIZE", "KIND", "ID", "NAME", "POLICY"}
	list(s, op.Page[op.Stored]{Items: storage.Largest}, "No Session takes any space.", heading, func(item op.Stored) row {
		return row{plain.Of(size(item.Bytes)), plain.Of(string(item.Kind)), bold.Of(Short(item.Owner)), plain.Of(item.Name), yellow.Of(when(item.Unused, "remove"))}
	})
	if more := storage.Count - len(storage.Largest); more > 0 {
		s.Line(dim.F("And %d smaller ones.", more))
	}
	s.Line(plain.F("%s in all, of which %s is unused.", size(storage.Bytes), size(storage.UnusedBytes)))
	steps(s, fact("Remove the unused", when(storage.UnusedBytes > 0, "maia gc --apply")), fact("Remove recent ones too", "maia gc --all --apply"))
}

// Collected says which worktrees went, and which had to stay.
func Collected(s *screen.Screen, collected op.Collected) {
	if len(collected.Removed)+len(collected.Left) == 0 {
		s.Line(plain.Of("No worktree is unused."))
	}
	for _, kept := range collected.Removed {
		Shelved(s, kept)
	}
	for _, left := range collected.Left {
		s.Line(yellow.F("Session %s keeps its worktree: %s", Short(left.Label), left.Value))
	}
}
