// Package backup copies, verifies and restores a home's database.
//
// A backup is one SQLite file: the database, with the checkpoints that seal it in a table of their own.
package backup

import (
	"context"
	"crypto/ed25519"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/checkpoint"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/op"
)

var (
	putCheckpoints = store.SQL(`INSERT INTO backup (checkpoints) VALUES (?)`)
	getCheckpoints = store.Scalar[[]byte](`SELECT checkpoints FROM backup`)
	dropCheckpoint = store.SQL(`DELETE FROM backup`)
)

func stamp() string { return time.Now().UTC().Format("20060102-150405.000") }

// Create seals the journal, copies the database into the home's backups, and verifies the copy.
func Create(ctx context.Context, h layout.Home, s *store.Store, keeper *checkpoint.Keeper) (made op.Backup, err error) {
	path := filepath.Join(h.Backups(), "maia-"+stamp()+".sqlite")
	partial := path + ".partial"
	defer removeDatabase(partial)
	series, err := keeper.Seal(ctx, "backup", nil)
	if err != nil {
		return made, err
	}
	// The file is made first, so that it is never open to others.
	if err := durable.WriteFile(partial, nil); err != nil {
		return made, err
	}
	if err := s.CopyTo(ctx, partial); err != nil {
		return made, op.Errorf(op.Failed, "the database could not be copied: %v", err).Next("check the free space in %s", h.Backups())
	}
	err = change(ctx, partial, func(copied *store.Store) error {
		return copied.Write(ctx, func(tx *store.Tx) error { putCheckpoints.Exec(tx, series.Encode()); return nil })
	})
	if err == nil {
		made, _, err = Check(ctx, partial)
	}
	if err != nil {
		return made, err
	}
	made.Path = path
	return made, durable.Rename(partial, path)
}

// Check reads all of a backup, and returns it with the key that sealed it.
func Check(ctx context.Context, path string) (found op.Backup, key ed25519.PublicKey, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return found, nil, op.Errorf(op.NotFound, "the backup cannot be read: %v", err).Next("name a file that `maia backup create` made")
	}
	found, err = store.Inspect(ctx, path, func(tx *store.Tx) (op.Backup, error) {
		series, err := checkpoint.Parse(getCheckpoints.One(tx), nil)
		if err == nil {
			err = store.CheckIntegrity(tx)
		}
		if err == nil {
			if fault := series.Verify(tx, series.Last().Floors).Fault(); fault != nil {
				err = fault
			}
		}
		if err != nil {
			return found, op.Errorf(op.Invalid, "%s is not a sound backup: %v", path, err).Next("use another")
		}
		key = series.Last().Key
		return op.Backup{Path: path, Bytes: info.Size(), At: series.Last().At, Receipt: checkpoint.Current(tx).Receipts.Seq}, nil
	})
	return found, key, err
}

func change(ctx context.Context, path string, fn func(*store.Store) error) error {
	s, err := store.Open(ctx, path)
	if err != nil {
		return err
	}
	return errors.Join(fn(s), s.Close())
}

// companions are the endings of a database's files.
var companions = []string{"", "-wal", "-shm"}

func removeDatabase(path string) {
	for _, ending := range companions {
		_ = os.Remove(path + ending) // most are not there
	}
}
