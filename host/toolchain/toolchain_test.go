package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// homeWith makes a home of executable files, and of links written as "link -> target".
func homeWith(t *testing.T, files ...string) string {
	home := filepath.Join(resolve(t.TempDir()), "me")
	for _, file := range files {
		name, target, isLink := strings.Cut(file, " -> ")
		path := filepath.Join(home, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if err == nil && isLink {
			err = os.Symlink(filepath.Join(home, target), path)
		} else if err == nil {
			err = os.WriteFile(path, nil, 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return home
}

var (
	needed = []string{
		"sdk/go/bin/go", "sdk/go/pkg/tool/compile", "sdk/go/src/runtime/proc.go", "go/bin/gopls",
		".nvm/versions/node/v22/bin/node", ".nvm/versions/node/v22/lib/node_modules/npm/cli.js",
		".cargo/bin/rustup", ".rustup/toolchains/stable/bin/rustc", ".pyenv/shims/python", ".pyenv/versions/3/bin/python",
		".local/bin/uv", ".local/share/uv/python/3/bin/python3", ".local/share/uv/tools/ruff/bin/ruff", ".local/share/uv/tools/ruff/lib/x",
		"conda/bin/node", "conda/lib/libz.so", "conda/share/terminfo", "other/bin/script",
	}
	private = []string{
		".cargo/credentials.toml", ".ssh/id", ".ssh/bin/key", "go/src/other/main.go", "go/pkg/mod/x", "conda/.condarc", "conda/conda-meta/history",
		"other/.git/config", "other/lib/source", "other/bin/sibling", ".local/share/keyrings/login", "Downloads/taxes", "lib/mine",
		".nvm/.git/config", ".pyenv/.git/config",
	}
	links = []string{
		".local/bin/ruff -> .local/share/uv/tools/ruff/bin/ruff", ".local/bin/script -> other/bin/script", ".local/bin/id -> .ssh/id",
		".local/bin/home -> .", "alias/bin -> .", "bin/x -> nowhere",
	}
	entries = []string{
		"sdk/go/bin", "go/bin", ".nvm/versions/node/v22/bin", ".cargo/bin", ".pyenv/shims", ".local/bin", "conda/bin",
		".", "..", ".ssh/bin", ".cargo", "other", "Downloads", "alias/bin", "bin", "missing/bin",
	}
)

func pathOf(home string, entries []string) string {
	path := ".:bin:"
	for _, entry := range entries {
		path += ":" + filepath.Join(home, entry)
	}
	return path
}

func shows(readable []string, path string) bool {
	return slices.ContainsFunc(readable, func(outer string) bool { return within(resolve(outer), path) })
}

func TestFindsWhatProgramsNeed(t *testing.T) {
	home := homeWith(t, slices.Concat(needed, private, links)...)
	readable, variables := Find(pathOf(home, entries), home)
	for _, file := range needed {
		if !shows(readable, filepath.Join(home, file)) {
			t.Errorf("%s is not shown", file)
		}
	}
	want := []string{"PYENV_ROOT=" + home + "/.pyenv", "RUSTUP_HOME=" + home + "/.rustup", "UV_PYTHON_INSTALL_DIR=" + home + "/.local/share/uv/python"}
	if !slices.Equal(variables, want) {
		t.Errorf("the variables are %q", variables)
	}
}

func TestNoPathShowsAnythingPrivateOrTwice(t *testing.T) {
	home := homeWith(t, slices.Concat(needed, private, links)...)
	rapid.Check(t, func(t *rapid.T) {
		readable, _ := Find(pathOf(home, rapid.SliceOf(rapid.SampledFrom(entries)).Draw(t, "entries")), home)
		for _, file := range private {
			if shows(readable, filepath.Join(home, file)) {
				t.Fatalf("%s is shown by %q", file, readable)
			}
		}
		for i, path := range readable {
			if !filepath.IsAbs(path) || slices.ContainsFunc(readable[:i], func(other string) bool { return within(other, path) || within(path, other) }) {
				t.Fatalf("%s is relative or nested in %q", path, readable)
			}
		}
	})
}
