// Package pin keeps snapshots of approved programs, each in a folder named by its digest. Only a snapshot ever runs,
// so a program that updates itself changes nothing until it is approved again.
package pin

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/op"
)

const (
	digestPrefix = "sha256:"
	// fewFiles are synced one by one. For more it is quicker to sync the file system, other programs' writes and all.
	fewFiles = 32
)

// Store is the snapshots of one home.
type Store struct {
	dir, cache       string
	hashing, keeping sync.Mutex
}

// NewStore returns the store of a home.
func NewStore(home layout.Home) *Store { return &Store{dir: home.Pins(), cache: home.DigestCache()} }

// Root is the folder of a snapshot, unverified.
func (s *Store) Root(digest string) string {
	return filepath.Join(s.dir, strings.TrimPrefix(digest, digestPrefix))
}

// Verify returns the folder of a snapshot whose bytes still have its digest.
func (s *Store) Verify(digest string) (root string, err error) {
	root = s.Root(digest)
	if actual, err := s.Digest(Package{Path: root}); err != nil || actual != digest {
		return "", errors.Join(errors.New("the snapshot "+root+" is missing or has changed"), err)
	}
	return root, nil
}

// Keep takes a snapshot of a package that has this digest. It is a copy, or a reflink where the file system has them:
// a hard link would change along with a program that rewrites itself in place.
func (s *Store) Keep(p Package, digest string) (root string, err error) {
	s.keeping.Lock()
	defer s.keeping.Unlock()
	if root, err := s.Verify(digest); err == nil {
		now := time.Now()
		return root, os.Chtimes(root, now, now) // so that Prune sees it as wanted
	}
	root = s.Root(digest)
	partial := root + ".partial"
	defer os.RemoveAll(partial)
	if err := errors.Join(os.RemoveAll(root), os.RemoveAll(partial)); err != nil {
		return "", err
	}
	if err := copyPackage(p, partial); err != nil {
		return "", op.Errorf(op.Failed, "cannot take a snapshot of %s: %v", p.Path, err).Next("check the free space in %s", s.dir)
	}
	if copied, err := s.digest(Package{Path: partial}, root); err != nil {
		return "", err
	} else if copied != digest {
		return "", op.Errorf(op.Conflict, "%s changed while it was being approved", p.Path).Next("approve it again")
	}
	return root, durable.Rename(partial, root)
}

// KeepFolder takes a snapshot of a folder that is about to be deleted, and returns its digest.
func (s *Store) KeepFolder(path string) (digest string, err error) {
	defer os.Remove(s.cacheFile(path))
	defer os.Remove(s.sealFile(path))
	if digest, err = s.Digest(Package{Path: path}); err == nil {
		_, err = s.Keep(Package{Path: path}, digest)
	}
	return digest, err
}

// Prune removes the snapshots that are not in use and were last asked for before a time.
func (s *Store) Prune(inUse []string, before time.Time) {
	s.keeping.Lock()
	defer s.keeping.Unlock()
	entries, _ := os.ReadDir(s.dir) // no folder, no snapshots
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.ModTime().Before(before) || slices.Contains(inUse, digestPrefix+entry.Name()) {
			continue
		}
		root := filepath.Join(s.dir, entry.Name())
		if err := errors.Join(os.RemoveAll(root), os.RemoveAll(s.cacheFile(root)), os.RemoveAll(s.sealFile(root))); err != nil {
			slog.Warn("an unused snapshot was not removed", "error", err)
		}
	}
}

func copyPackage(p Package, to string) error {
	files, err := list(p)
	if err != nil {
		return err
	}
	syncEach := len(files) <= fewFiles
	err = inParallel(len(files), func(i int) error { return files[i].copyTo(filepath.Join(to, files[i].name), syncEach) })
	if err != nil || syncEach {
		return err
	}
	return syncFileSystem(to)
}

func (f file) copyTo(target string, synced bool) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	if f.link != "" {
		return os.Symlink(f.link, target)
	}
	source, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer source.Close()
	mode := os.FileMode(0o400)
	if f.executable {
		mode = 0o500
	}
	copied, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = io.Copy(copied, source); err == nil && synced {
		err = copied.Sync()
	}
	return errors.Join(err, copied.Close())
}
