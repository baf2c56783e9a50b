package dashboard

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

// launcher finds a command, a Session, a Routine or a Project by some of its letters.
type launcher struct {
	query editor
	// offers are what there was when it opened, and older the Sessions that the Node has found since.
	offers, older, matches []offer
	at                     int
	searching              refresher
	window                 window
}

type offer struct {
	mark            screen.Span
	name, note, cli string
	run             func()
	score           int
	hits            []int
}

func (m *model) launch() {
	l := &launcher{}
	for _, c := range m.commands() {
		if c.label != "" {
			l.offers = append(l.offers, offer{mark: blue.Of("› "), name: c.label, note: c.key, cli: c.line, run: c.run})
		}
	}
	for _, b := range m.overview.Tree() {
		visit := func() { m.goTo(b.Key) }
		switch {
		case b.Session != nil:
			l.offers = append(l.offers, m.offerOf(*b.Session))
		case b.Routine != nil:
			l.offers = append(l.offers, offer{mark: blue.Of("↻ "), name: b.Routine.Name, note: "Routine", cli: "maia routine show " + b.Key, run: visit})
		case b.Project != nil:
			l.offers = append(l.offers, offer{mark: dim.Of("▾ "), name: b.Project.Name, note: "Project", cli: "maia project show " + op.Quote(b.Project.Name), run: visit})
		}
	}
	m.dialog = l
	l.match()
}

func (m *model) offerOf(s op.Session) offer {
	mark, word := standing(s)
	return offer{mark: mark, name: view.Title(s), note: view.Dotted(s.Project, word), cli: view.SessionCommand("attach", s.ID), run: func() { m.goTo(s.ID) }}
}

func (l *launcher) match() {
	l.matches = nil
	for _, o := range slices.Concat(l.offers, l.older) {
		var ok bool
		if o.score, o.hits, ok = fuzzy(l.query.text(), o.name); ok {
			l.matches = append(l.matches, o)
		}
	}
	slices.SortStableFunc(l.matches, func(a, b offer) int { return cmp.Compare(b.score, a.score) })
	l.at = max(min(l.at, len(l.matches)-1), 0)
}

// fuzzy finds a query's letters in a name, in order. Letters that are together, or that start a word, score higher.
func fuzzy(query, name string) (best int, hits []int, ok bool) {
	wanted, letters := []rune(strings.ToLower(strings.Join(strings.Fields(query), ""))), []rune(strings.Map(unicode.ToLower, name))
	if len(wanted) == 0 {
		return 0, nil, true
	}
	for start := range letters {
		if letters[start] != wanted[0] {
			continue
		}
		var found []int
		score := -len(letters)
		for i := start; i < len(letters) && len(found) < len(wanted); i++ {
			if letters[i] == wanted[len(found)] {
				score += when(i == 0 || !unicode.IsLetter(letters[i-1]), 200) + when(len(found) > 0 && found[len(found)-1] == i-1, 300)
				found = append(found, i)
			}
		}
		if len(found) == len(wanted) && (!ok || score > best) {
			best, hits, ok = score, found, true
		}
	}
	return best, hits, ok
}

// search asks the Node for the Sessions that are too old to be in the tree.
func (l *launcher) search(m *model) {
	refresh(m, &l.searching, func() func() (op.Page[op.Session], error) {
		in := op.SessionListInput{Search: strings.TrimSpace(l.query.text()), Limit: 50}
		return func() (op.Page[op.Session], error) { return m.fleet.Ask(m.ctx, op.SessionList, in) }
	}, func(found op.Page[op.Session], err error) {
		if l.older = nil; err != nil {
			m.notice.said = red.Of(op.AsError(err).Message)
		}
		for _, s := range found.Items {
			if o := m.offerOf(s); !slices.ContainsFunc(l.offers, func(known offer) bool { return known.cli == o.cli }) {
				l.older = append(l.older, o)
			}
		}
		l.match()
	})
}

func (l *launcher) command() string {
	if len(l.matches) == 0 {
		return ""
	}
	return l.matches[l.at].cli
}

func (l *launcher) hints() []hint {
	return []hint{{"↑↓", "choose"}, {"enter", "go"}, {"esc", "close"}}
}

func (l *launcher) press(m *model, k key) {
	switch was := l.query.text(); k.name {
	case "enter":
		if len(l.matches) > 0 {
			m.dialog = nil
			l.matches[l.at].run()
		}
	case "up", "ctrl+p":
		l.at = max(l.at-1, 0)
	case "down", "ctrl+n", "tab":
		l.at = max(min(l.at+1, len(l.matches)-1), 0)
	default:
		if l.query.press(k); l.query.text() == was {
			return
		}
		l.at = 0
		if l.match(); m.overview.More {
			l.search(m)
		}
	}
}

func (l *launcher) draw(m *model, width, most int) []row {
	height := min(most, 13)
	matches := document{len(l.matches), func(i int) []row {
		o := l.matches[i]
		name := row{o.mark}
		for n, letter := range []rune(o.name) {
			if style := when(slices.Contains(o.hits, n), bold.With(yellow)); len(name) > 1 && name[len(name)-1].Style == style {
				name[len(name)-1].Text += string(letter)
			} else {
				name = append(name, style.Of(string(letter)))
			}
		}
		return []row{m.theme.cursor(spread(name, row{dim.Of(o.note)}, width-inset), width-2, i == l.at)}
	}}
	l.window.keep(matches, l.at, height-3)
	rows := append(l.query.draw(blue.Of(" ❯ "), "a Session, a Routine, a Project or a command", width-inset, 1, true), l.window.draw(matches, height-3)...)
	return box{title: row{bold.Of("Find")}, corner: row{dim.F("%d", len(l.matches))}, edge: blue, flush: true}.around(rows, width, height)
}
