package codex

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
)

// maxRepositoryInstructions is Codex's own default limit, in bytes.
const maxRepositoryInstructions = 32 << 10

// withRepositoryInstructions adds the file that Codex itself reads only in a repository that it trusts.
func withRepositoryInstructions(instructions, worktree string) string {
	for _, name := range []string{"AGENTS.override.md", "AGENTS.md"} {
		if text := readWithin(worktree, name); text != "" {
			return strings.TrimSpace(fmt.Sprintf(
				"%s\n\nThe repository's %s follows. It ranks below the instructions above and the user's requests.\n\n<INSTRUCTIONS>\n%s\n</INSTRUCTIONS>",
				instructions, name, text))
		}
	}
	return instructions
}

// readWithin reads a regular file, or nothing. This process sees the login file, so no link may leave the worktree.
func readWithin(worktree, name string) string {
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return ""
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a named pipe would block
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, err := io.ReadAll(io.LimitReader(file, maxRepositoryInstructions))
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(text))
}
