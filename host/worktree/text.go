package worktree

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/maiaos/maia/sdk/op"
)

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// records splits git's -z output.
func records(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// joinRecords builds git's -z input.
func joinRecords(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\x00") + "\x00"
}

// quoted is a string as git reads it in a configuration file or a list of paths.
func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

// printable quotes a file name that JSON could not carry.
func printable(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	return strconv.Quote(path)
}

// pathList returns paths for a result: sorted, each once, and never nil.
func pathList(paths []string) []string {
	list := make([]string, len(paths))
	for i, path := range paths {
		list[i] = printable(path)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// naming lists paths in a message.
func naming(paths []string) string { return firstOf(paths, 10).String() }

func firstOf(paths []string, most int) op.Names {
	if len(paths) == 0 {
		return op.Names{}
	}
	list := pathList(paths)
	return op.Names{First: list[:min(most, len(list))], Count: len(list)}
}

// pattern compiles at its first use, so that a command that never reaches git does not pay for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
