package store

import (
	"iter"
	"slices"
	"strings"
	"time"
)

// Statement is SQL that a package declares once, at its top level.
type Statement struct{ text string }

var statements []*Statement

// SQL declares a statement.
func SQL(text string) *Statement {
	s := &Statement{text: strings.TrimSpace(text)}
	statements = append(statements, s)
	return s
}

// source is what SQLite compiles. Given a bare parameter, it plans for that value, and so compiles the statement again
// at every call with a LIMIT, a 0 or a 1. A unary plus changes no value, and hides it from the planner.
func (s *Statement) source() string { return strings.ReplaceAll(s.text, "?", "+?") }

// Declared returns the text of every declared statement, so that a test can compile each and check its plan.
func Declared() []string {
	texts := make([]string, len(statements))
	for i, s := range statements {
		texts[i] = s.source()
	}
	return texts
}

// Exec runs the statement, and returns the row ID of the connection's last insert.
func (s *Statement) Exec(tx *Tx, args ...any) (rowID int64) {
	if compiled := tx.prepared(s); compiled != nil {
		if result, err := compiled.Exec(args...); tx.check(s, err) {
			rowID, _ = result.LastInsertId() // SQLite always knows it
		}
	}
	return rowID
}

// Columns are pointers to the fields that a row fills, in order.
type Columns []any

// Query is a statement whose rows are values of type T.
type Query[T any] struct {
	statement *Statement
	columns   func(*T) Columns
}

// Select declares a query.
func Select[T any](text string, columns func(*T) Columns) Query[T] {
	return Query[T]{SQL(text), columns}
}

// Scalar declares a query of one column.
func Scalar[T any](text string) Query[T] {
	return Select(text, func(v *T) Columns { return Columns{v} })
}

// Moment declares a query of one column that holds a time.
func Moment(text string) Query[time.Time] {
	return Select(text, func(t *time.Time) Columns { return Columns{Time(t)} })
}

// scan calls next for each row, with what fills its columns, until next says to stop.
func (s *Statement) scan(tx *Tx, args []any, next func(fill func(Columns) bool) bool) {
	compiled := tx.prepared(s)
	if compiled == nil {
		return
	}
	rows, err := compiled.Query(args...)
	if !tx.check(s, err) {
		return
	}
	defer func() { tx.check(s, rows.Close()) }()
	fill := func(columns Columns) bool { return tx.check(s, rows.Scan(columns...)) }
	for rows.Next() {
		if !next(fill) {
			return
		}
	}
	tx.check(s, rows.Err())
}

// Each yields the rows one by one. The loop must not run the same query.
func (q Query[T]) Each(tx *Tx, args ...any) iter.Seq[T] {
	return func(yield func(T) bool) {
		q.statement.scan(tx, args, func(fill func(Columns) bool) bool {
			var row T
			return fill(q.columns(&row)) && yield(row)
		})
	}
}

// All returns every row.
func (q Query[T]) All(tx *Tx, args ...any) []T { return slices.Collect(q.Each(tx, args...)) }

// Find returns the first row, if there is one.
func (q Query[T]) Find(tx *Tx, args ...any) (row T, found bool) {
	q.statement.scan(tx, args, func(fill func(Columns) bool) bool {
		found = fill(q.columns(&row))
		return false
	})
	return row, found
}

// One returns the first row, or the zero value.
func (q Query[T]) One(tx *Tx, args ...any) T {
	row, _ := q.Find(tx, args...)
	return row
}
