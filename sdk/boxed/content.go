package boxed

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/op"
)

// Instructions are Maia's standing words, and the repository's.
func (b *Box) Instructions() string { return agentio.Instructions(b.Launch, "AGENTS.md", "CLAUDE.md") }

// WriteInstructions puts them in a file that the agent can read. Call it before the agent starts.
func (b *Box) WriteInstructions() (path string, err error) {
	path = filepath.Join(b.Scratch, "instructions.md")
	return path, os.WriteFile(path, []byte(b.Instructions()+"\n"), 0o600)
}

// Relative names a path as a FileChange does.
func (b *Box) Relative(path string) string {
	return strings.TrimPrefix(filepath.Clean(path), b.Launch.Worktree+"/")
}

// CountLines adds the replacement of one text by another to a change. Lines that both start or end with do not count.
func CountLines(change *op.FileChange, before, after string) {
	removed, added := linesOf(before), linesOf(after)
	for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
		removed, added = removed[1:], added[1:]
	}
	for len(removed) > 0 && len(added) > 0 && removed[len(removed)-1] == added[len(added)-1] {
		removed, added = removed[:len(removed)-1], added[:len(added)-1]
	}
	change.Additions, change.Deletions = change.Additions+len(added), change.Deletions+len(removed)
}

func linesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
