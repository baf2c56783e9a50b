package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/cell"
	"github.com/maiaos/maia/host/checkpoint"
	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

// Restored is the result of a restore.
type Restored struct {
	Receipt int64  `json:"receipt" jsonschema:"the one that records the restore"`
	Former  string `json:"former" jsonschema:"the folder that keeps what was replaced"`
}

// Restore makes a backup the home's database or, given no file, accepts the database that is there. It holds the
// Node's lock, and goes ahead only if confirm returns nil.
func Restore(ctx context.Context, dir home.Dir, file string, confirm func(op.Preview) error) (done Restored, err error) {
	h, err := layout.Create(dir)
	if err != nil {
		return done, err
	}
	lock := flock.New(h.NodeLock())
	if locked, err := lock.TryLock(); err != nil || !locked {
		return done, errors.Join(err, op.Errorf(op.Conflict, "the Node is running").Next("run `maia node stop` first"))
	}
	defer lock.Close()
	preview, err := previewRestore(ctx, h, file)
	if err != nil {
		return done, err
	}
	if err := confirm(preview); err != nil {
		return done, err
	}
	keys, err := secret.HomeKeys(ctx, h) // not before, since a lost one is replaced here
	if err != nil {
		return done, err
	}

	// A killed Node leaves its agents running, and the restored database would not know of them.
	if err := cell.EndNoted(ctx, h.Work(), layout.CellNotes); err != nil {
		return done, err
	}
	done.Former = filepath.Join(h.Backups(), "replaced-"+stamp())
	if err := swapIn(h, file, done.Former); err != nil {
		return done, err
	}
	// Until the last step there is no checkpoint, so after a crash here no Node starts on a half-restored database.
	err = change(ctx, h.Database(), func(s *store.Store) error {
		var named []string
		err := journal.Write(ctx, s, func(c *journal.Change) error {
			named = append(connection.Secrets(c.Tx), extension.Secrets(c.Tx)...)
			dropCheckpoint.Exec(c.Tx)
			sessions := session.New(s, session.Host{Key: admission.Key(keys.Digest)})
			ledger.New(s, sessions, nil) // what waits on those turns follows them
			sessions.SettleRestored(c)
			c.Emit("journal.restored", "node", "")
			c.Prove(journal.Command{Actor: "operator", ID: rand.Text(), Operation: "backup.restore", InputDigest: []byte{}}, nil)
			done.Receipt = checkpoint.Current(c.Tx).Receipts.Seq
			return nil
		})
		if err != nil {
			return err
		}
		if err := secret.SetAside(h, named, filepath.Join(done.Former, "secrets")); err != nil {
			return err
		}
		return checkpoint.Reseal(ctx, s, h.Checkpoints(), checkpoint.SigningKey(keys.Signing))
	})
	return done, err
}

func previewRestore(ctx context.Context, h layout.Home, file string) (op.Preview, error) {
	keys, err := secret.JournalKeys(ctx, h)
	if err != nil && !op.Is(err, op.NotFound) {
		return op.Preview{}, err
	}
	preview := op.Preview{Operation: "backup.restore", Body: "Its unfinished turns become outcome_unknown, since they may have run since. " +
		"Agents that still run are ended. Worktrees and branches stay as they are.\n"}
	if file == "" {
		state := "it verifies, so there is nothing to accept"
		_, noDatabase := os.Stat(h.Database())
		if verdict, err := Verify(ctx, h.Dir); noDatabase != nil || op.Is(err, op.VersionMismatch) {
			return preview, err
		} else if err != nil {
			state = err.Error()
		} else if fault := verdict.Fault(); fault != nil {
			state = fault.Message
		}
		preview.Summary, preview.Details = "Accept the database as it is, and seal it anew.", []op.Detail{{Label: "journal", Value: state}}
		return preview, nil
	}
	found, key, err := Check(ctx, file)
	origin := "this home"
	if !key.Equal(checkpoint.SigningKey(keys.Signing).Public()) {
		origin = fmt.Sprintf("another home, with the key %x", []byte(key))
	}
	preview.Summary = "Replace the database with this backup. The present one is kept beside the backups."
	preview.Details = []op.Detail{
		{Label: "taken", Value: found.At.Local().Format(time.DateTime)}, {Label: "last receipt", Value: fmt.Sprint(found.Receipt)}, {Label: "sealed by", Value: origin},
	}
	return preview, err
}

// swapIn removes nothing: the checkpoints, and the database if it is replaced, move to former.
func swapIn(h layout.Home, file, former string) error {
	incoming, leaving := h.Database()+".incoming", []string{h.Checkpoints()}
	if file != "" {
		if err := CopyFile(file, incoming, os.O_TRUNC); err != nil {
			return err
		}
		for _, ending := range companions {
			leaving = append(leaving, h.Database()+ending)
		}
	}
	if err := os.MkdirAll(former, 0o700); err != nil {
		return err
	}
	for _, path := range leaving {
		if err := durable.Rename(path, filepath.Join(former, filepath.Base(path))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if file == "" {
		return nil
	}
	return durable.Rename(incoming, h.Database())
}

// CopyFile copies a backup to a file that only its owner can read. flag is os.O_EXCL or os.O_TRUNC.
func CopyFile(from, to string, flag int) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = errors.Join(err, target.Sync(), target.Close()); err != nil {
		return errors.Join(err, os.Remove(to))
	}
	return durable.SyncDir(filepath.Dir(to))
}
