package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLayoutsFindTheNativePackage(t *testing.T) {
	const native = "@openai/codex-darwin-arm64/vendor/aarch64-apple-darwin"
	for name, install := range map[string]struct{ command, root string }{
		"native":      {"release/bin/codex", "release"},
		"npm local":   {"node_modules/@openai/codex/bin/codex.js", "node_modules/" + native},
		"npm global":  {"lib/node_modules/@openai/codex/bin/codex.js", "lib/node_modules/@openai/codex/node_modules/" + native},
		"pnpm local":  {"node_modules/.bin/codex", "node_modules/.pnpm/node_modules/" + native},
		"pnpm global": {"pnpm/codex", "pnpm/global/5/.pnpm/node_modules/" + native},
	} {
		top := t.TempDir()
		// A package for another machine lies beside it.
		for _, root := range []string{install.root, strings.NewReplacer("arm64", "x64", "aarch64", "x86_64").Replace(install.root)} {
			check(t, os.MkdirAll(filepath.Join(top, root), 0o700))
			check(t, os.WriteFile(filepath.Join(top, root, "codex-package.json"), nil, 0o600))
		}
		if got := findPackage(filepath.Join(top, install.command), layouts("darwin", "arm64")); got != filepath.Join(top, install.root) {
			t.Errorf("%s: found %q", name, got)
		}
	}
}
