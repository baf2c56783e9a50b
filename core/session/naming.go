package session

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// BranchPrefix starts the name of every Session's branch.
	BranchPrefix = "maia/"

	summaryRunes = 60
	slugRunes    = 40
)

// Summarize returns the start of a prompt's first line, to serve as a title.
func Summarize(prompt string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	if strings.Contains(line, "\x1b") { // pasted from a terminal
		line = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`).ReplaceAllString(line, "")
	}
	summary, cut := joinWords(line, " ", summaryRunes, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if cut {
		return summary + "…"
	}
	return summary
}

// BranchStem returns the branch that a title asks for. Create adds a number when it is taken.
func BranchStem(title string) string {
	slug, _ := joinWords(strings.ToLower(title), "-", slugRunes, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	return BranchPrefix + cmp.Or(slug, "session")
}

// joinWords keeps the whole words that fit in limit runes, or the start of the first word when none does.
func joinWords(text, joint string, limit int, isGap func(rune) bool) (joined string, cut bool) {
	for word := range strings.FieldsFuncSeq(text, isGap) {
		longer := word
		if joined != "" {
			longer = joined + joint + word
		}
		if utf8.RuneCountInString(longer) > limit {
			return cmp.Or(joined, string([]rune(longer)[:limit])), true
		}
		joined = longer
	}
	return joined, false
}
