package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// Tx is a transaction. Its first SQLite error sticks: later statements do nothing and find nothing, and the whole
// transaction fails with that error. So code that uses it handles domain errors only.
type Tx struct {
	// Now is the one time that everything in the transaction happens at.
	Now time.Time

	conn        *connection
	err         error
	afterCommit []func()
	topics      []Topic
	outdates    bool
	memos       map[any]any
}

func newTx(conn *connection) *Tx {
	return &Tx{conn: conn, Now: time.UnixMilli(time.Now().UnixMilli()).UTC()}
}

// After runs publish once the transaction is durable, on the writer's goroutine. It must not block.
func (tx *Tx) After(publish func()) { tx.afterCommit = append(tx.afterCommit, publish) }

// Wake signals a topic's watchers once the transaction is durable.
func (tx *Tx) Wake(topic Topic) { tx.topics = append(tx.topics, topic) }

func (tx *Tx) check(s *Statement, err error) bool {
	if err != nil && tx.err == nil {
		tx.err = fmt.Errorf("%w (in %.40q)", err, s.text)
	}
	return tx.err == nil
}

// prepared returns the statement's compiled form, or nil when the transaction has failed.
func (tx *Tx) prepared(s *Statement) *sql.Stmt {
	if tx.err != nil {
		return nil
	}
	if tx.conn.compiled[s] == nil {
		compiled, err := tx.conn.PrepareContext(context.Background(), s.source())
		if !tx.check(s, err) {
			return nil
		}
		tx.conn.compiled[s] = compiled
	}
	return tx.conn.compiled[s]
}

// connection keeps its compiled statements, since the driver would otherwise parse each on every call.
type connection struct {
	*sql.Conn
	compiled map[*Statement]*sql.Stmt
}

func connect(db *sql.DB, pragmas ...string) (*connection, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	for _, pragma := range pragmas {
		if _, err := conn.ExecContext(context.Background(), pragma); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return &connection{Conn: conn, compiled: map[*Statement]*sql.Stmt{}}, nil
}

func (c *connection) close() error {
	var problems []error
	for _, compiled := range c.compiled {
		problems = append(problems, compiled.Close())
	}
	return errors.Join(append(problems, c.Close())...)
}
