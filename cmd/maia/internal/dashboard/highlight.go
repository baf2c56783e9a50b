package dashboard

import (
	"regexp"
	"strings"
	"sync"
)

// tokens finds a comment, a string, a number or a keyword, as the common languages write them.
var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:^|\s)(?://|# |/\*).*)|("(?:\\.|[^"\\])*"|\B'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `)|(\b\d[\w.]*)|\b(` +
		strings.ReplaceAll("async await break case catch class const continue def default defer elif else enum export false fn for from func function "+
			"if impl import interface let match new nil None null package pub range return self static struct switch throw true try type var while", " ", "|") + `)\b`)
})

// highlight colours one line of code by itself, so it misses a comment or a string that began on another.
func highlight(line string) (r row) {
	done := 0
	for _, match := range tokens().FindAllStringSubmatchIndex(line, -1) {
		style := purple
		switch {
		case match[2] >= 0:
			style = dim
		case match[4] >= 0:
			style = green
		case match[6] >= 0:
			style = yellow
		}
		r, done = append(r, plain.Of(line[done:match[0]]), style.Of(line[match[0]:match[1]])), match[1]
	}
	return append(r, plain.Of(line[done:]))
}
