package claude

import (
	"io/fs"
	"os"
)

const sandboxNote = "While a command runs, the sandbox covers names such as .bashrc, .vscode and .claude/settings.json in the " +
	"worktree. Ignore them in `git status`: they are not committed. To create or change such a file, use Write or Edit."

// removePlaceholders clears away the mount points that a killed Claude Code left: empty files that nobody may write.
// Git checks out no such file. They would keep the agent from writing a real one.
func removePlaceholders(worktree string) {
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return
	}
	defer root.Close()
	for _, pattern := range []string{".*", ".claude/*"} {
		names, _ := fs.Glob(root.FS(), pattern) // the patterns are valid
		for _, name := range names {
			if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() && info.Size() == 0 && info.Mode()&0o222 == 0 {
				_ = root.Remove(name) // a read-only worktree keeps it, harmlessly
			}
		}
	}
}
