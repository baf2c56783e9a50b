package store

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/maiaos/maia/sdk/op"
)

var (
	addPin   = SQL(`INSERT INTO pins VALUES (?, '', '', '', '', '')`)
	pinNames = Scalar[string](`SELECT owner FROM pins ORDER BY 1`)
)

func open(t *testing.T) *Store {
	t.Helper()
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "a b?#%é.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func stored(t *testing.T, s *Store) []string {
	t.Helper()
	names, err := s.Read(t.Context(), func(tx *Tx) ([]string, error) { return pinNames.All(tx), nil })
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// inOneBatch queues the writes, in order, behind one that waits for them all to be queued.
func inOneBatch(s *Store, fns ...func(*Tx) error) []error {
	writes := make([]*write, len(fns))
	_ = s.Write(context.Background(), func(*Tx) error {
		for i, fn := range fns {
			writes[i] = &write{fn: fn, done: make(chan struct{})}
			s.writes <- writes[i]
		}
		return nil
	})
	errs := make([]error, len(fns))
	for i, w := range writes {
		<-w.done
		errs[i] = w.err
	}
	return errs
}

func TestTheWriterIsFullyDurable(t *testing.T) {
	s := open(t)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "fullfsync": "1", "foreign_keys": "1"} {
		var got string
		if err := s.writer.QueryRowContext(t.Context(), "PRAGMA "+pragma).Scan(&got); err != nil || got != want {
			t.Errorf("%s = %q (%v), want %q", pragma, got, err, want)
		}
	}
}

func TestARefusalOrAPanicUndoesOnlyItsOwnCommand(t *testing.T) {
	s := open(t)
	var published []string
	add := func(name string, then func() error) func(*Tx) error {
		return func(tx *Tx) error {
			addPin.Exec(tx, name)
			tx.After(func() { published = append(published, name) })
			return then()
		}
	}
	refusal, succeed := errors.New("refused"), func() error { return nil }
	errs := inOneBatch(s, add("a", succeed), add("b", func() error { return refusal }), add("c", func() error { panic("bug") }), add("d", succeed))
	if errs[0] != nil || !errors.Is(errs[1], refusal) || errs[2] == nil || errs[3] != nil {
		t.Errorf("errors = %v", errs)
	}
	if want := []string{"a", "d"}; !slices.Equal(stored(t, s), want) || !slices.Equal(published, want) {
		t.Errorf("stored %v and published %v, want %v", stored(t, s), published, want)
	}
}

func TestASQLiteErrorFailsTheWholeBatchAsRetryable(t *testing.T) {
	s := open(t)
	woken, stop := s.Watch("pins")
	defer stop()
	add := func(tx *Tx) error {
		addPin.Exec(tx, "same")
		tx.Wake("pins")
		return nil
	}
	for _, err := range inOneBatch(s, add, add) {
		if err == nil || !op.Is(err, op.StoreFailed) || !op.AsError(err).Retryable {
			t.Errorf("error = %v, want a retryable store failure", err)
		}
	}
	if len(stored(t, s)) != 0 || len(woken) != 0 {
		t.Error("a failed batch was stored or announced")
	}
	if err := s.Write(t.Context(), add); err != nil || len(woken) != 1 {
		t.Errorf("the next write: error %v, wake-ups %d", err, len(woken))
	}
}

func TestAReadCannotWrite(t *testing.T) {
	s := open(t)
	_, err := s.Read(t.Context(), func(tx *Tx) (int64, error) { return addPin.Exec(tx, "a"), nil })
	if err == nil || len(stored(t, s)) != 0 {
		t.Errorf("a reader wrote: %v", err)
	}
}

func TestAwaitMissesNoCommit(t *testing.T) {
	s := open(t)
	const count = 50
	var writers sync.WaitGroup
	defer writers.Wait()
	for range count {
		writers.Go(func() {
			_ = s.Write(t.Context(), func(tx *Tx) error {
				addPin.Exec(tx, NewID("pin"))
				tx.Wake("pins")
				return nil
			})
		})
	}
	got, err := s.Await(t.Context(), "pins", func(tx *Tx) (int, bool, error) {
		n := len(pinNames.All(tx))
		return n, n == count, nil
	})
	if got != count || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestADatabaseFromANewerMaiaIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "maia.sqlite")
	s, err := Open(t.Context(), path)
	if err == nil {
		_, err = s.db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`)
	}
	if err := errors.Join(err, s.Close()); err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	if _, err := Open(t.Context(), path); !op.Is(err, op.VersionMismatch) {
		t.Errorf("error = %v", err)
	}
	if after, _ := os.ReadFile(path); len(before) == 0 || !bytes.Equal(before, after) {
		t.Error("the file was changed")
	}
}

func TestAMigrationTakesABackupFirst(t *testing.T) {
	path := filepath.Join(t.TempDir(), "maia.sqlite")
	s, err := Open(t.Context(), path)
	if err == nil {
		err = errors.Join(s.Write(t.Context(), func(tx *Tx) error { addPin.Exec(tx, "kept"); return nil }), s.Close())
	}
	first, readErr := migrations.ReadFile("migrations/0001_initial.sql")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	s, err = openWith(t.Context(), path, fstest.MapFS{
		"migrations/0001_initial.sql": {Data: first},
		"migrations/0002_loss.sql":    {Data: []byte("-- +goose Up\nDELETE FROM pins;")},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	backups, _ := filepath.Glob(path + ".format-1.*")
	if len(backups) != 1 || len(stored(t, s)) != 0 {
		t.Fatalf("backups = %v, and the migrated database has %v", backups, stored(t, s))
	}
	if names, err := Inspect(t.Context(), backups[0], func(tx *Tx) ([]string, error) { return pinNames.All(tx), nil }); len(names) != 1 {
		t.Errorf("the backup has %v: %v", names, err)
	}
}
