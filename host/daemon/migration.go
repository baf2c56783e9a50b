package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/op"
)

// formerFormats lists the copies that the store has made before its migrations.
func formerFormats(h layout.Home) (copies []string) {
	entries, _ := os.ReadDir(h.State()) // a new home has none
	for _, entry := range entries {
		if path := filepath.Join(h.State(), entry.Name()); strings.HasPrefix(path, h.Database()+".format-") {
			copies = append(copies, path)
		}
	}
	return copies
}

func isNewer(ctx context.Context, database string) bool {
	_, err := store.Inspect(ctx, database, func(*store.Tx) (op.None, error) { return op.None{}, nil })
	return op.Is(err, op.VersionMismatch)
}

// unmigrate gives the former binary back a database that it can read, if a failed Node has migrated it. One that has
// served may have accepted work that is nowhere else, so its database stays.
func unmigrate(ctx context.Context, h layout.Home, earlier []string, served bool) error {
	copies := slices.DeleteFunc(formerFormats(h), func(path string) bool { return slices.Contains(earlier, path) })
	if len(copies) == 0 || !isNewer(ctx, h.Database()) { // a Node that was killed as it copied has left half a copy
		return nil
	} else if served {
		return op.Errorf(op.Failed, "it has used the database in a newer format; the former is in %s", copies[0])
	}
	aside := filepath.Join(h.Backups(), "migrated-"+filepath.Base(copies[0]))
	if err := os.MkdirAll(h.Backups(), 0o700); err != nil {
		return err
	}
	// The database is linked and then replaced, so that a crash here never leaves the home without one.
	if err := os.Link(h.Database(), aside); err != nil {
		return err
	}
	for _, log := range []string{"-wal", "-shm"} {
		if err := durable.Rename(h.Database()+log, aside+log); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return durable.Rename(copies[0], h.Database())
}
