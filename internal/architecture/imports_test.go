// Package architecture holds the tests that keep the layers apart.
package architecture

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/maiaos/maia/"

// banned lists, for each folder, what its packages must not import. "own" stands for the module's path.
var banned = map[string][]string{
	"sdk":      {"own/core", "own/host", "own/plugins", "own/cmd", "own/internal"},
	"sdk/op":   {"own"},
	"core":     {"own/host", "own/plugins", "own/cmd", "own/sdk", "os/exec", "net", "github.com/hashicorp/go-plugin", "github.com/tetratelabs/wazero"},
	"host":     {"own/plugins", "own/cmd"},
	"plugins":  {"own/core", "own/host", "own/cmd", "own/plugins"},
	"examples": {"own/core", "own/host", "own/cmd", "own/plugins", "own/internal"},
	"cmd":      {"own/core"},
}

// allowed are the exceptions. Parsing an address does no I/O.
var allowed = map[string][]string{"core": {"own/sdk/op", "net/url", "net/netip"}}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	output, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go list %v: %v", args, err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(output), module, "own/")), "\n")
}

func TestImportsRunOneWay(t *testing.T) {
	checked := map[string]bool{}
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...") {
		paths := strings.Fields(line)
		for folder, bans := range banned {
			if !within(paths[0], "own/"+folder) {
				continue
			}
			checked[folder] = true
			for _, imported := range paths[1:] {
				if withinAny(imported, bans) && !withinAny(imported, allowed[folder]) && !within(imported, paths[0]) {
					t.Errorf("%s imports %s", paths[0], imported)
				}
			}
		}
	}
	if len(checked) != len(banned) {
		t.Errorf("only these folders were found: %v", checked)
	}
}

func TestTheReleasedBinaryHasNoTestKit(t *testing.T) {
	linked := goList(t, "-deps", module+"cmd/maia")
	if !slices.Contains(linked, "own/plugins/codex") {
		t.Fatal("the list of linked packages lacks the Codex plugin")
	}
	for _, path := range linked {
		if withinAny(path, []string{"own/sdk/testkit", "own/internal"}) {
			t.Errorf("maia links %s", path)
		}
	}
}

func TestAModuleLinksNoNetworkCode(t *testing.T) {
	t.Setenv("GOOS", "wasip1")
	t.Setenv("GOARCH", "wasm")
	for _, path := range goList(t, "-deps", module+"sdk/extension") {
		if withinAny(path, []string{"google.golang.org", "github.com/hashicorp", "net/http", "os/exec"}) {
			t.Errorf("the guest kit links %s", path)
		}
	}
}

func TestCoreAndHostNameNoVendor(t *testing.T) {
	vendor := regexp.MustCompile(`(?i)codex|claude|openai|anthropic`)
	for _, file := range goList(t, "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, module+"core/...", module+"host/...") {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if name := vendor.Find(source); name != nil {
			t.Errorf("%s names %s", file, name)
		}
	}
}
