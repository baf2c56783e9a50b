package dashboard

import "math"

// document is a list of items, each of one row or more. Only those near the window are ever laid out.
type document struct {
	count int
	rows  func(item int) []row
}

func documentOf(rows []row) document {
	return document{len(rows), func(i int) []row { return rows[i : i+1] }}
}

// place is one row of a document.
type place struct{ item, row int }

func (p place) before(q place) bool { return p.item < q.item || p.item == q.item && p.row < q.row }

// move goes up or down by rows, and stops at either end.
func (d document) move(p place, by int) place {
	if d.count == 0 {
		return place{}
	}
	p.item = min(p.item, d.count-1)
	p.row = min(p.row, len(d.rows(p.item))) + by
	for p.row < 0 && p.item > 0 {
		p.item--
		p.row += len(d.rows(p.item))
	}
	for p.row = max(p.row, 0); p.item < d.count-1 && p.row >= len(d.rows(p.item)); {
		p.row -= len(d.rows(p.item))
		p.item++
	}
	return place{p.item, max(min(p.row, len(d.rows(p.item))-1), 0)}
}

// topToEnd is the top of the window that ends with this item.
func (d document) topToEnd(item, height int) place {
	return d.move(place{max(item, 0), math.MaxInt}, -max(height, 1))
}

// window is the part of a document that is in sight.
type window struct {
	top place
	// pending is the scrolling that has been asked for since the last draw, and height is that draw's.
	pending, height int
	// follows keeps the end in sight for as long as it is.
	follows, atEnd bool
}

// farthest is a step that reaches either end of anything.
const farthest = math.MaxInt32

// step is how far a key moves in a window of this height, and zero for other keys.
func step(k key, height int) int {
	page := max(height-1, 1)
	return map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "ctrl+u": -page, "pgdown": page, "ctrl+d": page, "space": page,
		"home": -farthest, "g": -farthest, "end": farthest, "G": farthest,
	}[k.name]
}

func (w *window) press(k key) {
	switch by := step(k, w.height); by {
	case -farthest:
		w.top, w.pending, w.atEnd = place{}, 0, false
	case farthest:
		w.top, w.pending = place{item: farthest}, 0
	default:
		w.pending += by
	}
}

// keep scrolls as little as brings an item into sight.
func (w *window) keep(d document, item, height int) {
	if least := d.topToEnd(item, height); w.top.before(least) {
		w.top = least
	}
	if start := (place{item: item}); start.before(w.top) {
		w.top = start
	}
}

func (w *window) draw(d document, height int) (rows []row) {
	last := d.topToEnd(d.count-1, height)
	if w.follows && w.atEnd || w.top.item >= d.count {
		w.top = last
	}
	w.top, w.pending, w.height = d.move(w.top, w.pending), 0, height
	if w.atEnd = !w.top.before(last); w.atEnd {
		w.top = last
	}
	for item, skip := w.top.item, w.top.row; item < d.count && len(rows) < height; item, skip = item+1, 0 {
		rows = append(rows, d.rows(item)[skip:]...)
	}
	return rows[:min(len(rows), max(height, 0))]
}
