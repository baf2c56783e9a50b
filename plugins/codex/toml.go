package codex

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tomlString quotes text as a TOML basic string, which has fewer escapes than Go's.
func tomlString(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' || r == 0x7f {
			fmt.Fprintf(&quoted, `\u%04X`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

// tomlTable writes an inline table, with each value as format has it.
func tomlTable(table map[string]string, format func(string) string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		pairs = append(pairs, tomlString(key)+"="+format(table[key]))
	}
	return "{" + strings.Join(pairs, ",") + "}"
}
