package claude

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maiaos/maia/sdk/executor"
)

// Whatever path the guard allows, using it must read no canary and write nothing outside the worktree.
func TestGuardOnRandomPaths(t *testing.T) {
	root := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, folder := range []string{"tree", "tree/sub", "tree/.git", "tree2", "vendor"} {
		must(os.Mkdir(filepath.Join(root, folder), 0o700))
		must(os.WriteFile(filepath.Join(root, folder, "file"), []byte(folder), 0o600))
	}
	tree := filepath.Join(root, "tree")
	for name, target := range map[string]string{"out": "../tree2", "up": "..", "in": "sub", "git": ".git", "dangling": "../tree2/new", "loop": "loop"} {
		must(os.Symlink(target, filepath.Join(tree, name)))
	}
	g, err := newGuard(executor.Launch{Worktree: tree, VendorHome: filepath.Join(root, "vendor")})
	must(err)

	names := strings.Fields("file file .. . tree tree2 vendor sub .git out up in git dangling loop")
	random := rand.New(rand.NewPCG(1, 2))
	var reads, writes int
	for range 5000 {
		var path string
		for range 1 + random.IntN(4) {
			path += names[random.IntN(len(names))] + "/"
		}
		used := filepath.Join(tree, path)
		content, err := os.ReadFile(used)
		if g.checkPath(path, system) == nil && err == nil {
			if reads++; string(content) == "tree2" || string(content) == "vendor" {
				t.Fatalf("%s reads %s", path, content)
			}
		}
		if g.checkPath(path, writable) == nil {
			if file, err := os.OpenFile(used, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
				file.Close()
				landed, _ := filepath.EvalSymlinks(used)
				if writes++; !strings.HasPrefix(landed, g.worktree+"/") || strings.Contains(landed, "/.git") {
					t.Fatalf("%s writes %s", path, landed)
				}
			}
		}
	}
	if reads < 100 || writes < 100 {
		t.Errorf("only %d reads and %d writes were allowed", reads, writes)
	}
}
