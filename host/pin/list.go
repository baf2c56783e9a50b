package pin

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/sdk/op"
)

// part is a file, a folder or a link of an installation.
type part struct {
	name string // within the snapshot
	path string
	link string // the target, when the snapshot gets a link there
	// withoutModules leaves out a folder's node_modules.
	withoutModules bool
}

// file is one member of a package.
type file struct {
	name       string // within the snapshot
	path       string
	link       string // the target, for a symbolic link
	executable bool
	// identity changes whenever the content may have: no program can set ctime back.
	identity string
}

// list returns the same names in the same order for an installation and for its snapshot.
func list(p Package) (files []file, err error) {
	parts := p.parts
	if parts == nil {
		parts = []part{{name: p.Entry, path: p.Path}}
		if isFolder(p.Path) {
			parts[0].name = ""
		}
	}
	for _, from := range parts {
		if from.link != "" || !isFolder(from.path) {
			files = append(files, file{name: from.name, path: from.path, link: from.link})
		} else if files, err = from.walk("", files); err != nil {
			return nil, err
		}
	}
	if len(parts) > 1 { // they may overlap
		slices.SortFunc(files, func(a, b file) int { return inWalkOrder(a.name, b.name) })
		files = slices.CompactFunc(files, func(a, b file) bool { return a.name == b.name })
	}
	return files, inParallel(len(files), func(i int) error { return files[i].identify() })
}

func (p part) walk(folder string, files []file) ([]file, error) {
	entries, err := os.ReadDir(filepath.Join(p.path, folder))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		within := filepath.Join(folder, entry.Name())
		member := file{name: filepath.Join(p.name, within), path: p.path + "/" + within}
		switch {
		case p.withoutModules && within == modules:
		case entry.IsDir():
			if files, err = p.walk(within, files); err != nil {
				return nil, err
			}
		case entry.Type().IsRegular():
			files = append(files, member)
		default:
			member.link, err = os.Readlink(member.path)
			if err != nil || filepath.IsAbs(member.link) || !filepath.IsLocal(filepath.Join(filepath.Dir(member.name), member.link)) {
				return nil, op.Errorf(op.Invalid, "%s is neither a file nor a link within its package, so it cannot be pinned", member.path).
					Next("install the agent CLI again")
			}
			files = append(files, member)
		}
	}
	return files, nil
}

// inWalkOrder puts a folder's members right after its name.
func inWalkOrder(a, b string) int {
	for a != "" && b != "" {
		var first, second string
		first, a, _ = strings.Cut(a, "/")
		if second, b, _ = strings.Cut(b, "/"); first != second {
			return cmp.Compare(first, second)
		}
	}
	return cmp.Compare(a, b)
}

func (f *file) identify() error {
	if f.link != "" {
		return nil
	}
	var stat unix.Stat_t
	if err := unix.Stat(f.path, &stat); err != nil {
		return &fs.PathError{Op: "stat", Path: f.path, Err: err}
	}
	f.executable, f.identity = stat.Mode&0o100 != 0, fmt.Sprint(stat.Dev, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// inParallel does the work for each index below count, with one goroutine per core.
func inParallel(count int, work func(i int) error) error {
	var group errgroup.Group
	var taken atomic.Int64
	for range min(count, runtime.NumCPU()) {
		group.Go(func() (err error) {
			for i := int(taken.Add(1)) - 1; i < count && err == nil; i = int(taken.Add(1)) - 1 {
				err = work(i)
			}
			return err
		})
	}
	return group.Wait()
}
