package toolchain

import (
	"path/filepath"
	"strings"
)

// prefixParts are what an installed program looks for beside its bin folder.
var prefixParts = []string{"lib", "lib64", "libexec", "include", "pyvenv.cfg"}

// addPrefix adds what belongs with a bin folder: that of Go, Node, a Python, a conda environment, and their like.
func (f *finder) addPrefix(bin string) {
	prefix := filepath.Dir(bin)
	if filepath.Base(bin) != "bin" || prefix == f.home || prefix == f.realHome || f.inProject(prefix) && !isEnvironment(prefix) {
		return
	}
	if exists(prefix, "pkg", "tool") && exists(prefix, "src", "runtime") { // a GOROOT, and not a GOPATH
		f.add(prefix)
		return
	}
	f.addParts(prefix, prefixParts...)
	if exists(prefix, "conda-meta") { // but not etc, envs or .condarc, which may hold a channel's token
		f.addParts(prefix, "share", "ssl", "go", "x86_64-conda-linux-gnu", "aarch64-conda-linux-gnu")
	}
	if exists(prefix, "pyvenv.cfg") {
		f.addLinked(filepath.Join(bin, "python"))
	}
}

// isEnvironment tells an installed environment, which may lie in a repository, from a repository's own bin and lib.
func isEnvironment(prefix string) bool { return exists(prefix, "conda-meta") }

func (f *finder) addParts(root string, parts ...string) {
	for _, part := range parts {
		f.add(filepath.Join(root, part))
	}
}

// manager is a version manager, whose shims find the real programs under its root.
type manager struct {
	variable string
	parts    []string
	// homeParts choose default versions. The manager finds them above a worktree that is under home.
	homeParts []string
}

func managerAt(root string) (manager, bool) {
	switch strings.TrimPrefix(filepath.Base(root), ".") {
	case "pyenv":
		return manager{variable: "PYENV_ROOT", parts: []string{"bin", "libexec", "plugins", "pyenv.d", "versions", "version"}}, true
	case "rbenv":
		return manager{variable: "RBENV_ROOT", parts: []string{"bin", "libexec", "rbenv.d", "versions", "version"}}, true
	case "volta":
		return manager{variable: "VOLTA_HOME", parts: []string{"tools", "tmp", "layout.v3", "layout.v4"}}, true
	case "asdf":
		return manager{variable: "ASDF_DATA_DIR", parts: []string{"bin", "lib", "installs", "plugins"}, homeParts: []string{".tool-versions"}}, true
	case "mise":
		return manager{variable: "MISE_DATA_DIR", parts: []string{"installs", "plugins"}, homeParts: []string{".tool-versions"}}, true
	case "nvm":
		return manager{}, true
	case "linuxbrew":
		return manager{parts: []string{"Cellar", "opt"}}, true
	}
	return manager{}, false
}

// addManager looks at the parent of a folder of programs.
func (f *finder) addManager(root string) {
	if exists(root, "bin", "rustup") {
		if rustup := filepath.Join(f.home, ".rustup"); f.add(rustup) {
			f.variables = append(f.variables, "RUSTUP_HOME="+rustup)
		}
	}
	if exists(root, "bin", "uv") {
		if pythons := filepath.Join(f.home, ".local/share/uv/python"); f.add(pythons) {
			f.variables = append(f.variables, "UV_PYTHON_INSTALL_DIR="+pythons)
		}
	}
	m, ok := managerAt(root)
	if !ok {
		return
	}
	f.addParts(root, m.parts...)
	if m.variable != "" {
		f.variables = append(f.variables, m.variable+"="+root)
	}
	f.addParts(f.home, m.homeParts...)
}
