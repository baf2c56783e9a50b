// Package toolchain finds the folders that the programs on PATH need, so that a sandbox can show them and little else.
//
// It runs nothing. A folder is granted by its shape: a bin folder brings its prefix's libraries, never the prefix's
// other contents.
package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/sandbox"
)

// Find returns the paths to show read-only, none within another, and the NAME=VALUE pairs that lead version managers
// to their folders once HOME is another.
func Find(path, userHome string) (readable []string, variables []string) {
	f := finder{home: filepath.Clean(userHome), realHome: resolve(userHome), seen: map[string]bool{}}
	for _, folder := range filepath.SplitList(path) {
		if filepath.IsAbs(folder) {
			f.addPathEntry(filepath.Clean(folder))
		}
	}
	slices.Sort(f.paths)
	for _, found := range f.paths {
		if !slices.ContainsFunc(readable, func(outer string) bool { return within(outer, found) }) {
			readable = append(readable, found)
		}
	}
	slices.Sort(f.variables)
	return readable, slices.Compact(f.variables)
}

type finder struct {
	home, realHome   string
	paths, variables []string
	seen             map[string]bool // the folders of programs that have been looked at
}

func (f *finder) addPathEntry(folder string) {
	// Of the system's folders, only this one is where people put links to what they have installed elsewhere.
	if !f.addPrograms(folder) && folder != "/usr/local/bin" {
		return
	}
	entries, _ := os.ReadDir(folder) // an unreadable folder has no links to follow
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			f.addLinked(filepath.Join(folder, entry.Name()))
		}
	}
}

// addPrograms adds a folder of programs, with what they need around it. It reports whether it did.
func (f *finder) addPrograms(folder string) bool {
	if !isProgramFolder(folder) || !f.add(folder) {
		return false
	}
	if !f.seen[folder] {
		f.seen[folder] = true
		f.addManager(filepath.Dir(folder))
		f.addPrefix(folder)
		f.addPrefix(resolve(folder))
	}
	return true
}

// addLinked adds what a link on PATH leads to, by way of any further links.
func (f *finder) addLinked(link string) {
	program := resolve(link)
	if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 || f.covers(program) {
		return
	}
	target, _ := os.Readlink(link) // it has just been resolved
	if !filepath.IsAbs(target) {
		target = filepath.Join(resolve(filepath.Dir(link)), target)
	}
	f.add(target)
	if packages, _, found := strings.Cut(program, "/node_modules/"); found && !f.inProject(packages) {
		f.add(packages + "/node_modules")
	}
	for _, folder := range []string{filepath.Dir(target), filepath.Dir(program)} {
		if filepath.Base(folder) == "bin" && !f.inProject(folder) {
			f.addPrograms(folder)
		}
	}
}

func (f *finder) covers(path string) bool {
	return slices.ContainsFunc(f.paths, func(outer string) bool { return within(outer, path) })
}

// add reports whether the path exists, is no system folder, and is safe to show.
func (f *finder) add(path string) bool {
	real := resolve(path)
	if real == "" || f.private(path) || f.private(real) {
		return false
	}
	before := len(f.paths)
	for _, form := range []string{path, real} {
		if !(sandbox.Spec{}).Shows(form) {
			f.paths = append(f.paths, form)
		}
	}
	return len(f.paths) > before
}

// resolve returns nothing for a path that does not exist.
func resolve(path string) string {
	real, _ := filepath.EvalSymlinks(path)
	return real
}

func exists(elements ...string) bool {
	_, err := os.Lstat(filepath.Join(elements...))
	return err == nil
}

func within(outer, path string) bool {
	return path == outer || strings.HasPrefix(path, strings.TrimSuffix(outer, "/")+"/")
}
