package toolchain

import (
	"path/filepath"
	"slices"
	"strings"
)

// secretFolders, under home, are granted in no part.
var secretFolders = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".maia", ".password-store", ".local/share/keyrings"}

// sharedFolders, under home, hold everything's files. A part of one may be granted.
var sharedFolders = []string{".config", ".cache", ".local/share", ".local/state", ".cargo", "Library"}

// private reports whether showing the path would show the home folder, secrets or a whole repository.
func (f *finder) private(path string) bool {
	for _, home := range []string{f.home, f.realHome} {
		holds := func(name string) bool { return within(path, filepath.Join(home, name)) }
		inside := func(name string) bool { return within(filepath.Join(home, name), path) }
		if slices.ContainsFunc(sharedFolders, holds) || slices.ContainsFunc(secretFolders, inside) {
			return true
		}
	}
	return exists(path, ".git")
}

// isProgramFolder tells a toolchain's folder from one such as ~/Downloads, which someone put on PATH for one script.
func isProgramFolder(folder string) bool {
	name := filepath.Base(folder)
	return strings.HasSuffix(name, "bin") || slices.Contains([]string{"shims", "pnpm", "fnm", ".fnm"}, name)
}

// inProject reports whether the path is in a repository. Version managers are often clones, and home may be one.
func (f *finder) inProject(path string) bool {
	for ; path != "/" && path != f.home && path != f.realHome; path = filepath.Dir(path) {
		if exists(path, ".git") {
			_, managed := managerAt(path)
			return !managed
		}
	}
	return false
}
