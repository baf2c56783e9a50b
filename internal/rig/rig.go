// Package rig builds the real binaries, and gives tests, the demo and the benchmark a throw-away world to run them in.
package rig

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
)

// Binaries are folders that each hold a program called maia.
type Binaries struct {
	// Released is the product, stripped as scripts/release does.
	Released string
	// Scripted has the scripted executor, and of the real ones only Codex.
	Scripted string
}

// Built is where Build puts them.
func Built(dir string) Binaries {
	return Binaries{Released: filepath.Join(dir, "released"), Scripted: filepath.Join(dir, "scripted")}
}

// Build compiles both binaries into dir, with the race detector if this program has it.
func Build(dir string) (Binaries, error) {
	b := Built(dir)
	for folder, source := range map[string]string{b.Released: "", b.Scripted: "/internal/scriptedmaia"} {
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(folder, "maia"), "github.com/maiaos/maia/cmd/maia"+source)
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if Racing() {
			build.Args, build.Env = slices.Insert(build.Args, 2, "-race"), os.Environ()
		}
		if _, err := Output(build); err != nil {
			return b, err
		}
	}
	return b, nil
}

// GoTools returns the folder and the variables that let a world build extensions, with this machine's caches.
func GoTools() (folder string, variables []string, err error) {
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS"}
	cmd := exec.Command("go", append([]string{"env"}, names...)...)
	values, err := cmd.Output()
	for i, value := range strings.SplitN(string(values), "\n", len(names)) {
		variables = append(variables, names[i]+"="+strings.TrimSpace(value))
	}
	return filepath.Dir(cmd.Path), variables, err
}

// Racing reports whether this program has the race detector.
func Racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// SystemPath is a PATH with the machine's ordinary tools. A pinned agent CLI goes in front of it, so that one which
// happens to be installed is never the one found.
const SystemPath = "/usr/bin:/bin:/usr/sbin:/sbin"

// GitConfig is the whole git configuration of a throw-away HOME.
const GitConfig = "[user]\n\tname = Maia Test\n\temail = test@maia.invalid\n[init]\n\tdefaultBranch = main\n"

// ProcessesUnder lists the running processes whose folder or arguments name a path within dir. It only reads /proc,
// and finds nothing where there is none.
func ProcessesUnder(dir string) map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		arguments, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		folder, _ := os.Readlink(filepath.Join("/proc", entry.Name(), "cwd"))
		if len(arguments) > 0 && bytes.Contains(append([]byte(folder+"/"), arguments...), []byte(dir+"/")) {
			found[pid] = string(bytes.ReplaceAll(arguments, []byte{0}, []byte{' '}))
		}
	}
	return found
}

// Races returns what the race detector has found in a home's Nodes, executors and extensions.
func Races(home string) (found error) {
	for _, pattern := range []string{"state/stderr.log", "work/*/executor.log*", "work/*/run/*.stderr", "extensions/*/log.jsonl"} {
		logs, _ := filepath.Glob(filepath.Join(home, pattern)) // the pattern is valid
		for _, log := range logs {
			if said, _ := os.ReadFile(log); bytes.Contains(said, []byte("WARNING: DATA RACE")) {
				found = errors.Join(found, fmt.Errorf("%s: %.6000s", log, said))
			}
		}
	}
	return found
}

// FreeAddress returns one on loopback. Its port is below the ephemeral range, so that it stays free while a server restarts.
func FreeAddress() string {
	for {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(8000))); err == nil {
			listener.Close()
			return listener.Addr().String()
		}
	}
}
