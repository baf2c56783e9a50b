package projectconfig

import "testing"

func TestProtectedPaths(t *testing.T) {
	config := Config{Protect: []string{"deploy/", "*.lock"}}
	for _, c := range []struct {
		check, path string
		protected   bool
	}{
		{"", ".github/workflows/test.yml", true}, {"", ".MAIA/config.jsonc", true}, {"", "deploy/a/b", true}, {"", "yarn.lock", true},
		{"", "main.go", false}, {"go test ./...", "main.go", false}, {"grep -q ok a.txt", "a.txt", false}, {"pytest tests/", "tests/a.py", false},
		{"./scripts/test -v", "scripts/test", true}, {"true && A=1 timeout 5m bash -e 'ci.sh' a.txt", "ci.sh", true},
		{"cd sub && sh t.sh", "sub/t.sh", true}, {"make -C sub test", "sub/Makefile", true},
		{"sh ci.sh a.txt", "a.txt", false}, {"make test", "Makefile", true}, {"(npm test)", "package.json", true},
	} {
		if got := config.Protects(c.check)(c.path); got != c.protected {
			t.Errorf("with the check %q, %s is protected: %t", c.check, c.path, got)
		}
	}
}
