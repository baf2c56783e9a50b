package worker

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/maiaos/maia/host/durable"
)

// keptFor is how long work that never reached the Node stays on this machine, and a program that nothing has used.
const keptFor = 14 * 24 * time.Hour

// keepFolder moves a Session's worktree to where a person can find it, and removes the rest. Its lock must be held.
func (w *worker) keepFolder(id string) error {
	folders, kept := w.Home.Session(id), w.Home.Path("kept", id+"-"+time.Now().UTC().Format("20060102T150405.000"))
	if _, err := os.Lstat(folders.Worktree()); err == nil {
		if err := cmp.Or(os.MkdirAll(kept, 0o700), os.Rename(folders.Worktree(), filepath.Join(kept, "worktree"))); err != nil {
			return err
		}
		slog.Warn("work that may not have reached the Node is kept", "folder", kept)
	}
	return durable.RemoveAll(string(folders))
}

func (w *worker) clearAway() (err error) {
	w.steps.Lock()
	defer w.steps.Unlock()
	if w.claim == nil {
		return nil
	}
	if w.saved.Load() {
		err = durable.RemoveAll(string(w.folders()))
	} else {
		err = w.keepFolder(w.Session)
	}
	return errors.Join(err, os.Remove(w.claim.Path()), w.claim.Close(), w.keepAbandoned(), w.prune())
}

// keepAbandoned clears away for workers that were killed, whose Sessions may never come back to this machine.
func (w *worker) keepAbandoned() error {
	entries, err := os.ReadDir(w.Home.Work())
	for _, entry := range entries {
		lock := w.lockFile(entry.Name())
		if free, _ := lock.TryLock(); free && isInPlace(lock) { // any other is left for the next worker
			err = errors.Join(err, w.keepFolder(entry.Name()), os.Remove(lock.Path()))
		}
		err = errors.Join(err, lock.Close())
	}
	return err
}

func (w *worker) prune() (err error) {
	entries, _ := os.ReadDir(w.Home.Path("kept")) // no folder, nothing kept
	for _, entry := range entries {
		if info, unread := entry.Info(); unread == nil && time.Since(info.ModTime()) > keptFor {
			err = errors.Join(err, durable.RemoveAll(w.Home.Path("kept", entry.Name())))
		}
	}
	w.Pins.Prune(nil, time.Now().Add(-keptFor))
	return err
}
