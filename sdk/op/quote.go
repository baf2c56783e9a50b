package op

import (
	"strings"
	"unicode"
)

// Quote makes text one word of a shell command.
func Quote(text string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+,", r)
	}
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// WithMargin puts a margin before every line of a text, so that none can pass for the Node's own.
func WithMargin(text string) string {
	breaks := strings.NewReplacer("\r\n", "\n| ", "\r", "\n| ", "\n", "\n| ", "\v", "\n| ", "\f", "\n| ", "\u0085", "\n| ", "\u2028", "\n| ", "\u2029", "\n| ")
	return "| " + breaks.Replace(text)
}
