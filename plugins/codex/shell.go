package codex

import (
	"path/filepath"
	"slices"
	"strings"
)

// withoutShell returns what the model wrote, given Codex's quoted form of it: /bin/bash -c 'SCRIPT'.
// The model may name the shell, so any but the system's own stays in sight.
func withoutShell(command string) string {
	if words := shellWords(command); len(words) == 3 && systemShell(words[0]) && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return command
}

func systemShell(path string) bool {
	folder, name := filepath.Split(path)
	return (folder == "/bin/" || folder == "/usr/bin/") && slices.Contains([]string{"sh", "bash", "zsh"}, name)
}

// shellWords undoes POSIX quoting. It returns nothing when a quote is left open.
func shellWords(line string) (words []string) {
	var word []byte
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
			i++
			word = append(word, line[i])
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == ' ':
			words, word = append(words, string(word)), nil
		default:
			word = append(word, c)
		}
	}
	if quote != 0 {
		return nil
	}
	return append(words, string(word))
}
