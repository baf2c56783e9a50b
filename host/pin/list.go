package pin

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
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
	found := make([][]file, len(parts))
	err = inParallel(len(parts), func(i int) (err error) {
		found[i], err = parts[i].list()
		return err
	})
	if files = slices.Concat(found...); len(parts) > 1 { // they may overlap
		slices.SortFunc(files, func(a, b file) int { return inWalkOrder(a.name, b.name) })
		files = slices.CompactFunc(files, func(a, b file) bool { return a.name == b.name })
	}
	return files, err
}

func (p part) list() ([]file, error) {
	only := file{name: p.name, path: p.path, link: p.link}
	if p.link != "" {
		return []file{only}, nil
	} else if isFolder(p.path) {
		return p.walk()
	}
	err := only.identify(unix.AT_FDCWD, p.path)
	return []file{only}, err
}

// walk is on the way to every launch, and a package may have 15,000 files. So it reads folders side by side.
func (p part) walk() ([]file, error) {
	files, folders, err := p.read()
	if err != nil || folders == nil {
		return files, err
	}
	var group errgroup.Group
	within := make([][]file, len(folders))
	for i, at := range folders {
		group.Go(func() (err error) {
			within[i], err = part{name: files[at].name, path: files[at].path}.walk()
			return err
		})
	}
	err = group.Wait()
	pieces, next := make([][]file, 0, 2*len(folders)+1), 0
	for i, at := range folders {
		pieces, next = append(pieces, files[next:at], within[i]), at+1
	}
	return slices.Concat(append(pieces, files[next:])...), err
}

// read returns the members of one folder by name, and the places of those that are folders.
func (p part) read() (members []file, folders []int, err error) {
	dir, err := os.OpenFile(p.path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	members = make([]file, 0, len(entries))
	for _, entry := range entries {
		member := file{name: filepath.Join(p.name, entry.Name()), path: p.path + "/" + entry.Name()}
		switch {
		case p.withoutModules && entry.Name() == modules:
			continue
		case entry.IsDir():
			folders = append(folders, len(members))
		case entry.Type().IsRegular():
			err = member.identify(int(dir.Fd()), entry.Name())
		default:
			err = member.readLink()
		}
		if err != nil {
			return nil, nil, err
		}
		members = append(members, member)
	}
	return members, folders, nil
}

func (f *file) readLink() (err error) {
	f.link, err = os.Readlink(f.path)
	if err != nil || filepath.IsAbs(f.link) || !filepath.IsLocal(filepath.Join(filepath.Dir(f.name), f.link)) {
		return op.Errorf(op.Invalid, "%s is neither a file nor a link within its package, so it cannot be pinned", f.path).
			Next("install the agent CLI again")
	}
	return nil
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

// identify looks the file up from an open folder, which spares the kernel the rest of its path.
func (f *file) identify(folder int, name string) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(folder, name, &stat, 0); err != nil {
		return &fs.PathError{Op: "stat", Path: f.path, Err: err}
	}
	identity := make([]byte, 0, 64)
	for _, number := range [...]int64{int64(stat.Dev), int64(stat.Ino), stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()} {
		identity = append(strconv.AppendInt(identity, number, 16), ' ')
	}
	f.executable, f.identity = stat.Mode&0o100 != 0, string(identity)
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
