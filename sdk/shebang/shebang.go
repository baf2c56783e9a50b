// Package shebang reads the line with which a script names its interpreter.
package shebang

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// longestLine is what macOS reads. Linux reads less.
const longestLine = 512

// Line is a script's first line, without any `env`.
type Line struct {
	// Interpreter is a path, or a name to find on PATH.
	Interpreter string
	Flags       []string
}

// Read reports whether the file is a script, and what runs it.
func Read(path string) (line Line, isScript bool) {
	file, err := os.Open(path)
	if err != nil {
		return line, false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, longestLine)) // what cannot be read is no script
	first, _, _ := strings.Cut(string(start), "\n")
	rest, isScript := strings.CutPrefix(first, "#!")
	words := strings.Fields(rest)
	if !isScript || len(words) == 0 {
		return line, false
	}
	if filepath.Base(words[0]) == "env" && len(words) > 1 {
		if words = words[1:]; words[0] == "-S" && len(words) > 1 {
			words = words[1:]
		}
	}
	return Line{words[0], words[1:]}, true
}
