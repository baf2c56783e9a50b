package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	"github.com/maiaos/maia/sdk/op"
)

var checkIntegrity = Scalar[string](`PRAGMA integrity_check(1)`)

// CopyTo writes a consistent copy of the database to a new file, while it goes on being used.
func (s *Store) CopyTo(ctx context.Context, path string) error { return copyTo(ctx, s.db, path) }

func copyTo(ctx context.Context, db *sql.DB, path string) error {
	_, err := db.ExecContext(ctx, `VACUUM INTO ?`, path)
	return err
}

// Scrub rebuilds the file and empties its log, so that nothing which was deleted is left in either.
// Writes wait meanwhile.
func (s *Store) Scrub(ctx context.Context) error {
	return s.alone(ctx, func(conn *connection) error {
		// The rebuilt copy must not be held in memory.
		_, err := conn.ExecContext(context.Background(), `PRAGMA temp_store = FILE; VACUUM`)
		_, restored := conn.ExecContext(context.Background(), `PRAGMA temp_store = MEMORY`)
		var busy, pages, moved int
		err = errors.Join(err, restored, conn.QueryRowContext(context.Background(), `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved))
		if err == nil && busy != 0 {
			err = errors.New("another program is reading the database")
		}
		return err
	})
}

// alone runs fn on the writer's connection, between two transactions.
func (s *Store) alone(ctx context.Context, fn func(*connection) error) error {
	done := make(chan error, 1)
	select {
	case s.chores <- func() { done <- fn(s.writer) }:
		return <-done
	case <-s.closing:
		return errClosed()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Inspect runs fn on one view of a database file, and changes nothing in it. A Node may be using it.
func Inspect[T any](ctx context.Context, path string, fn func(*Tx) (T, error)) (result T, err error) {
	address := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return result, err
	}
	defer db.Close()
	if _, _, _, err := versions(ctx, db, migrations); op.Is(err, op.VersionMismatch) {
		return result, err
	} else if err != nil {
		return result, op.Errorf(op.Invalid, "%s cannot be read as a Maia database: %v", path, err).Next("name a file that `maia backup create` made")
	}
	conn, err := connect(db)
	if err != nil {
		return result, err
	}
	defer conn.close()
	err = conn.view(into(&result, fn))
	return result, err
}

// CheckIntegrity reads the whole file.
func CheckIntegrity(tx *Tx) error {
	if verdict := checkIntegrity.One(tx); verdict != "ok" {
		return fmt.Errorf("the database is damaged: %s", verdict)
	}
	return nil
}
