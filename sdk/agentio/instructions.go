package agentio

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/maiaos/maia/sdk/executor"
)

// maxRepositoryInstructions is in bytes. The rest of a longer file is left out.
const maxRepositoryInstructions = 32 << 10

// Instructions returns Maia's standing words, and then the first of the named files that the worktree has.
// Agents read such a file themselves only in a repository that they trust, along with its hooks and servers.
func Instructions(launch executor.Launch, names ...string) string {
	for _, name := range names {
		if text := readWithin(launch.Worktree, name); text != "" {
			return strings.TrimSpace(fmt.Sprintf(
				"%s\n\nThe repository's %s follows. It ranks below the instructions above and the user's requests.\n\n<INSTRUCTIONS>\n%s\n</INSTRUCTIONS>",
				launch.Instructions, name, text))
		}
	}
	return launch.Instructions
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
