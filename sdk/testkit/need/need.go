// Package need finds the outside programs that a test runs.
// A missing one skips the test on a user's machine, and fails it when CI=true.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/maiaos/maia/sdk/sandbox"
)

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on PATH")
	}
	return path
}

// Tool returns the path of a file that scripts/install puts in the module's .tools folder.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(ModuleRoot(t), ".tools", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, name+" is not installed; run scripts/install")
	}
	return path
}

// Sandbox wants a machine that can run one.
func Sandbox(t testing.TB) {
	t.Helper()
	if err := sandbox.Check(t.Context()); err != nil {
		Missing(t, err.Error())
	}
}

// Time skips a slow test under -short.
func Time(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is too slow for -short")
	}
}

// Missing ends a test that cannot run here.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// ModuleRoot returns the folder that holds the go.mod of the package under test.
func ModuleRoot(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("no go.mod above the test's folder (%v)", err)
	return ""
}
