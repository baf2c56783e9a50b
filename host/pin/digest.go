package pin

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// file is one member of a package.
type file struct {
	name       string // within the package
	path       string
	link       string // the target, for a symbolic link
	executable bool
	// identity changes whenever the content may have: no program can set ctime back.
	identity string
}

func list(p Package) (files []file, err error) {
	add := func(name, path string) error {
		var stat unix.Stat_t
		if err := unix.Stat(path, &stat); err != nil {
			return &fs.PathError{Op: "stat", Path: path, Err: err}
		}
		identity := fmt.Sprint(stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
		files = append(files, file{name: name, path: path, executable: stat.Mode&0o100 != 0, identity: identity})
		return nil
	}
	if info, err := os.Stat(p.Path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		err := add(p.Entry, p.Path)
		return files, err
	}
	err = fs.WalkDir(os.DirFS(p.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(p.Path, name)
		switch {
		case err != nil || entry.IsDir():
			return err
		case entry.Type().IsRegular():
			return add(name, path)
		}
		target, err := os.Readlink(path)
		if err != nil || filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
			return op.Errorf(op.Invalid, "%s is neither a file nor a link within its package, so it cannot be pinned", path).
				Next("install the agent CLI again")
		}
		files = append(files, file{name: name, link: target})
		return nil
	})
	return files, err
}

// Digest covers the names, contents and execute bits of a package. Each file is read once per identity.
func (s *Store) Digest(p Package) (string, error) { return s.digest(p, p.Path) }

// digest remembers the files' sums under home, which is where the package is or is about to be.
func (s *Store) digest(p Package, home string) (string, error) {
	s.hashing.Lock()
	defer s.hashing.Unlock()
	files, err := list(p)
	if err != nil {
		return "", err
	}
	known := s.remembered(home)
	sums := make([]string, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, f := range files {
		if sums[i] = known[f.identity]; sums[i] == "" && f.link == "" {
			group.Go(func() (err error) {
				sums[i], err = hashFile(f.path)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return "", err
	}

	whole, current := sha256.New(), map[string]string{}
	for i, f := range files {
		fmt.Fprintf(whole, "%q %q %t %s\n", f.name, f.link, f.executable, sums[i])
		current[f.identity] = sums[i]
	}
	if !maps.Equal(known, current) {
		s.remember(home, current)
	}
	return digestPrefix + hex.EncodeToString(whole.Sum(nil)), nil
}

func hashFile(path string) (string, error) {
	content, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (s *Store) cacheFile(home string) string {
	return filepath.Join(s.cache, fmt.Sprintf("%x", sha256.Sum256([]byte(home))))
}

// remembered returns sums by file identity. A cache that is missing or damaged only costs a new read.
func (s *Store) remembered(home string) map[string]string {
	saved, _ := os.ReadFile(s.cacheFile(home))
	sums, _ := wire.Unmarshal[map[string]string](saved)
	return sums
}

func (s *Store) remember(home string, sums map[string]string) {
	if saved, err := wire.Marshal(sums); err == nil {
		_ = durable.WriteFile(s.cacheFile(home), saved)
	}
}
