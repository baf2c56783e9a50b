package worktree

import (
	"maps"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestARevertAndItsUndoReproduceTheFiles(t *testing.T) {
	quickAndSeeded()
	w := newWorld(t)
	rapid.Check(t, func(t *rapid.T) {
		w.failer = t
		s := w.session()
		root := must(os.OpenRoot(s.Path))
		defer root.Close()
		snapshots, files := []string{must(s.Beginning(ctx))}, []map[string]string{w.files(s.Path)}
		for turn := range rapid.IntRange(1, 3).Draw(t, "turns") {
			for range rapid.IntRange(1, 4).Draw(t, "edits") {
				randomEdit(t, w, root)
			}
			snapshots, files = append(snapshots, must(s.SnapshotTurn(ctx, strconv.Itoa(turn)))), append(files, w.files(s.Path))
		}
		randomEdit(t, w, root)
		found, turn := w.files(s.Path), rapid.IntRange(0, len(files)-1).Draw(t, "turn")
		changed := must(s.Revert(ctx, snapshots[turn])).Files > 0
		equal(w, w.files(s.Path), files[turn])
		equal(w, changed, !maps.Equal(found, files[turn]))
		if changed {
			must(s.Revert(ctx, must(s.BeforeRevert(ctx))))
			equal(w, w.files(s.Path), found)
		}
	})
}
