package sandbox

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const testKey = "sk-canary-51c07e9a"

func TestMain(m *testing.M) {
	Enter()
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site answers with its name and the key that it was sent. It returns its host:port.
func site(t *testing.T, name string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s %t %s", name, r.Header.Get("X-Api-Key") == testKey, r.Header.Get("X-Api-Key"))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func needTools(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip(err)
	}
	if err := Check(t.Context()); err != nil {
		t.Skip(err)
	}
}

func TestExits(t *testing.T) {
	needTools(t)
	admitted, other, service := site(t, "admitted"), site(t, "other"), site(t, "service")
	box, err := Open(Spec{Dir: "/", Env: []string{"PATH=/usr/bin:/bin", "MINE=1"}}, Exits{
		Hosts: []string{admitted, "localhost"}, Services: []string{service},
		Gateway: &Gateway{URL: "http://" + site(t, "gateway"), Key: testKey},
	})
	check(t, err)
	defer box.Close()
	const proxied = `curl -sS -m 9 --noproxy "" `
	for script, want := range map[string]string{
		proxied + admitted:                       "admitted",
		proxied + "-p " + admitted:               "admitted",
		proxied + other:                          `refused "` + other + "\"; `hosts` in .maia/config.jsonc",
		proxied + "-p " + other:                  "403",
		"curl -s " + service:                     "service",
		"curl -s " + other + " || echo no route": "no route",
		"curl -s -H 'x-api-key: " + PlaceholderKey + "' " + box.GatewayURL(): "gateway true " + strings.Repeat("*", len(testKey)),
		"env; cat /proc/*/environ /proc/*/cmdline":                           "MINE=1",
		"test -w /proc/sys/kernel/core_pattern || echo locked":               "locked",
	} {
		line := box.Argv("sh", "-c", script)
		cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
		cmd.Env = []string{"SPAWNERS=" + testKey}
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), want) || strings.Contains(string(output), testKey) {
			t.Errorf("%s: got %q, want %q and no key", script, output, want)
		}
	}
}

func TestExitsInACell(t *testing.T) {
	needTools(t)
	self, err := os.Executable()
	check(t, err)
	cell, err := Bubblewrap(Spec{Dir: "/", Mounts: []Mount{{Path: self}}}, "--die-with-parent")
	check(t, err)
	cmd := exec.CommandContext(t.Context(), cell[0], append(cell[1:], self, "-test.v", "-test.run=^TestExits$")...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CELLS=" + testKey}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestPrivateFilesAreHidden(t *testing.T) {
	needTools(t)
	folder := t.TempDir()
	check(t, os.Chmod(folder, 0o755))
	check(t, os.Mkdir(filepath.Join(folder, "keys"), 0o700))
	for name, mode := range map[string]os.FileMode{"public": 0o644, "shadow": 0o640, "keys/inner": 0o644} {
		check(t, os.WriteFile(filepath.Join(folder, name), []byte(name), mode))
		check(t, os.Chmod(filepath.Join(folder, name), mode))
	}
	line, err := Bubblewrap(Spec{Dir: folder, Mounts: []Mount{{Path: folder}}}, hidePrivate(folder)...)
	check(t, err)
	cmd := exec.CommandContext(t.Context(), line[0], append(line[1:], "cat", "public", "shadow", "keys/inner")...)
	cmd.Stderr = io.Discard
	if output, _ := cmd.Output(); string(output) != "public" {
		t.Errorf("read %q", output)
	}
}
