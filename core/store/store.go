// Package store is the Node's SQLite database.
//
// One goroutine writes. SQLite allows one writer anyway, and a queue in front of it lets every waiting command share
// one fsync. Reads run beside it, on a small pool.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/maiaos/maia/sdk/op"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database.
type Store struct {
	db      *sql.DB
	writer  *connection
	readers readers
	writes  chan *write
	chores  chan func()
	closing chan struct{}
	closed  chan struct{}
	signals signals
	rider   atomic.Pointer[rider]
	// generation counts the commits that have outdated the caches.
	generation atomic.Uint64
}

// Open opens or creates the database at path, and migrates it.
func Open(ctx context.Context, path string) (*Store, error) { return openWith(ctx, path, migrations) }

func openWith(ctx context.Context, path string, migrations fs.FS) (*Store, error) {
	// Pragmas go in the address so that every connection gets them.
	address := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{"_pragma": {
		"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "foreign_keys(1)", "temp_store(MEMORY)",
		"secure_delete(1)",
	}}.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	s := &Store{
		db: db, readers: readers{lent: make(chan struct{}, maxReaders)}, writes: make(chan *write, maxBatch),
		chores: make(chan func()), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	if err = migrate(ctx, db, path, migrations); err == nil {
		// A checkpoint writes each page once however often it changed, so fewer of them write less.
		s.writer, err = connect(db, "PRAGMA wal_autocheckpoint = 8192", "PRAGMA cache_size = -16384")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	go s.writeLoop()
	return s, nil
}

// versions refuses a database from a newer Maia.
func versions(ctx context.Context, db *sql.DB, migrations fs.FS) (provider *goose.Provider, stored, known int64, err error) {
	files, err := fs.Sub(migrations, "migrations")
	if err == nil {
		provider, err = goose.NewProvider(goose.DialectSQLite3, db, files, goose.WithDisableGlobalRegistry(true))
	}
	if err == nil {
		stored, known, err = provider.GetVersions(ctx)
	}
	if err == nil && stored > known {
		err = op.Errorf(op.VersionMismatch, "the database has format %d, from a newer Maia; this one reads up to %d", stored, known).
			Next("upgrade maia")
	}
	return provider, stored, known, err
}

// migrate keeps a copy of the database as it was, beside it.
func migrate(ctx context.Context, db *sql.DB, path string, migrations fs.FS) error {
	provider, stored, known, err := versions(ctx, db, migrations)
	if err != nil || stored == known {
		return err
	}
	if stored > 0 {
		if err := copyTo(ctx, db, fmt.Sprintf("%s.format-%d.%d", path, stored, time.Now().UnixMilli())); err != nil {
			return fmt.Errorf("back it up before its migration: %w", err)
		}
	}
	_, err = provider.Up(ctx)
	return err
}

// Close waits for the transactions under way, and closes the database.
func (s *Store) Close() error {
	close(s.closing)
	<-s.closed
	return errors.Join(s.writer.close(), s.readers.close(), s.db.Close())
}

// Read runs fn on one consistent view of the database.
func (s *Store) Read[T any](ctx context.Context, fn func(*Tx) (T, error)) (result T, err error) {
	err = s.read(ctx, into(&result, fn))
	return result, err
}

// into keeps the result's type out of what does the work, which would otherwise be compiled once for each type.
func into[T any](result *T, fn func(*Tx) (T, error)) func(*Tx) error {
	return func(tx *Tx) (err error) {
		*result, err = fn(tx)
		return err
	}
}

func (c *connection) view(fn func(*Tx) error) error {
	tx := newTx(c)
	beginRead.Exec(tx)
	defer rollback.Exec(newTx(c))
	err := fn(tx)
	if tx.err != nil {
		return failed(tx.err)
	}
	return err
}

func failed(cause error) error {
	return op.Errorf(op.StoreFailed, "the database failed, and nothing was changed: %v", cause).
		Next("check the free space on the home's disk, and try again")
}

func errClosed() error {
	return op.Errorf(op.Unavailable, "the Node is stopping").Next("start it again with `maia node start`")
}
