package store

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/maiaos/maia/sdk/op"
)

// Newest is the position before the first row of a list that runs from newest to oldest.
const Newest = math.MaxInt64

// Position reads a numeric cursor. No cursor means start.
func Position(paging op.Paging, start int64) (int64, error) {
	if paging.Cursor == "" {
		return start, nil
	}
	position, err := strconv.ParseInt(paging.Cursor, 10, 64)
	if err != nil {
		return 0, op.Errorf(op.Invalid, "%.40q is not a cursor of this list", paging.Cursor).Next("pass the next value of the page before")
	}
	return position, nil
}

// Fetch is how many rows to select for a page: one more than fits, to learn whether another page follows.
func Fetch(paging op.Paging) int { return cmp.Or(paging.Limit, op.DefaultPageSize) + 1 }

// PageOf turns fetched rows into a page. entry gives a row's item and its cursor.
func PageOf[Row, Item any, Cursor int64 | string](paging op.Paging, rows []Row, entry func(Row) (Item, Cursor)) op.Page[Item] {
	size := min(len(rows), Fetch(paging)-1)
	page := op.Page[Item]{Items: make([]Item, size)}
	var last Cursor
	for i := range size {
		page.Items[i], last = entry(rows[i])
	}
	if len(rows) > size {
		page.Next = new(fmt.Sprint(last))
	}
	return page
}
