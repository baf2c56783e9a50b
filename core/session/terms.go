package session

import (
	"cmp"
	"strings"
)

// A Session's terms are its Project, and the three letters from each place in its text. The index also knows how each
// term starts, which answers a search for one letter or two. SQLite's own trigrams cannot be asked for so few.

const (
	termLength = 3
	// queryLength is how many letters of a text the index is asked for.
	queryLength = 32
	// These are in upper case and outside ASCII, so no searched text has them, and the index leaves them as they are.
	everySession, inProject = "Ω", "Π"
)

// termLetters moves what would split a term, or mean something in a query, out of ASCII.
// Where that makes two letters one, a search only reads a Session more.
func termLetters(text string) []rune {
	letters := []rune(text)
	for i, letter := range letters {
		if letter < 0x80 && (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9') {
			letters[i] += 0x100
		}
	}
	return letters
}

func projectTerm(project string) string { return inProject + string(termLetters(project)) }

// termsOf returns what is indexed for a Session.
func termsOf(text, project string) string {
	terms, letters := []string{everySession, projectTerm(project)}, termLetters(text)
	for i := range letters {
		terms = append(terms, string(letters[i:min(i+termLength, len(letters))]))
	}
	return strings.Join(terms, " ")
}

// termQuery matches each Session that has the text and is in the Project, and some more. Either may be empty.
func termQuery(text, project string) string {
	var terms []string
	if project != "" {
		terms = append(terms, projectTerm(project))
	}
	letters := termLetters(text)
	if len(letters) > 0 && len(letters) < termLength {
		terms = append(terms, string(letters)+"*")
	}
	for i := termLength; i <= min(len(letters), queryLength); i++ {
		terms = append(terms, string(letters[i-termLength:i]))
	}
	return cmp.Or(strings.Join(terms, " "), everySession)
}
