package pin

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// install writes a tree of executable files. A content that starts with "-> " makes a link.
func install(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for name, content := range files {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			check(t, os.Symlink(target, path))
		} else {
			check(t, os.WriteFile(path, []byte(content), 0o700))
		}
	}
	return root
}

func keep(t testing.TB, p Package) (store *Store, digest, root string) {
	t.Helper()
	store = &Store{dir: t.TempDir(), cache: t.TempDir()}
	digest, err := store.Digest(p)
	check(t, err)
	root, err = store.Keep(p, digest)
	check(t, err)
	return store, digest, root
}

// wantOutput runs a snapshot once its installation is gone.
func wantOutput(t *testing.T, installation, command, want string, arguments ...string) (root string) {
	t.Helper()
	p, err := Find(&executor.Agent{Command: command}, filepath.Join(installation, "bin")+":"+os.Getenv("PATH"))
	check(t, err)
	_, _, root = keep(t, p)
	check(t, os.RemoveAll(installation))
	argv := append([]string{filepath.Join(root, p.Entry)}, arguments...)
	if p.Interpreter != "" {
		argv = append([]string{filepath.Join(root, p.Interpreter)}, argv...)
	}
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = []string{}
	if output, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(output)) != want {
		t.Fatalf("%q printed %q (%v), want %q", argv, output, err, want)
	}
	return root
}

func TestAScriptAndANativeProgramRunFromTheirSnapshots(t *testing.T) {
	script := install(t, map[string]string{"package.json": `{"name":"unrelated"}`, "bin/agent": "#!/usr/bin/env sh\necho scripted\n"})
	root := wantOutput(t, script, filepath.Join(script, "bin/agent"), "scripted")
	if members, _ := os.ReadDir(filepath.Join(root, programFolder)); len(members) != 1 {
		t.Errorf("the script was pinned with its neighbours: %v", members)
	}
	wantOutput(t, t.TempDir(), "echo", "native", "native")
}

func TestAnNpmPackageRunsWithItsDependencies(t *testing.T) {
	need.Program(t, "node")
	const store = "node_modules/.pnpm/"
	for name, layout := range map[string]struct {
		agent, direct, indirect string
		more                    map[string]string
	}{
		"nested":  {agent: "lib/node_modules/@x/agent", direct: "lib/node_modules/@x/agent/node_modules/direct", indirect: "lib/node_modules/@x/agent/node_modules/indirect"},
		"hoisted": {agent: "node_modules/@x/agent", direct: "node_modules/direct", indirect: "node_modules/indirect"},
		"linked": {store + "a/node_modules/@x/agent", store + "d/node_modules/direct", store + "i/node_modules/indirect", map[string]string{
			store + "a/node_modules/direct":   "-> ../../d/node_modules/direct",
			store + "d/node_modules/indirect": "-> ../../i/node_modules/indirect",
			"bin/agent":                       "#!/bin/sh\nexec node  \"$basedir/../" + store + "a/node_modules/@x/agent/cli.js\" \"$@\"\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := map[string]string{
				"bin/agent":                       "-> ../" + layout.agent + "/cli.js",
				layout.agent + "/package.json":    `{"name":"@x/agent","dependencies":{"direct":"1"},"optionalDependencies":{"absent":"1"}}`,
				layout.agent + "/cli.js":          "#!/usr/bin/env node\nconsole.log(require('direct'))",
				layout.direct + "/package.json":   `{"peerDependencies":{"indirect":"1"}}`,
				layout.direct + "/index.js":       "module.exports = require('indirect')",
				layout.indirect + "/package.json": `{"dependencies":{"direct":"1"}}`,
				layout.indirect + "/index.js":     "module.exports = 'resolved'",
				"node_modules/neighbour/index.js": "",
			}
			maps.Copy(files, layout.more)
			root := wantOutput(t, install(t, files), "agent", "resolved")
			if isFolder(filepath.Join(root, programFolder, "node_modules/neighbour")) {
				t.Error("a package that the agent does not need was pinned")
			}
		})
	}
}

func TestANodeRunsWithItsOwnLibraries(t *testing.T) {
	node := need.Tool(t, "node/bin/node")
	installation := install(t, map[string]string{
		"bin/node":  "-> " + node,
		"bin/agent": "#!/usr/bin/env node\nconsole.log(process.version)",
	})
	wantOutput(t, installation, "agent", "v"+nodeVersion(node))

	// With no headers beside it, the version is found in the program or its library.
	libraries, _ := filepath.Glob(filepath.Join(node, "../../lib/libnode.*"))
	if len(libraries) == 0 || releaseIn(libraries[0]) != nodeVersion(node) {
		t.Errorf("the version %s was not found in %v", nodeVersion(node), libraries)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	root := install(t, map[string]string{
		"bin/node":                        "\x7fELF " + releaseURL + "20.1.0/node.tar.gz",
		"bin/agent":                       "-> ../node_modules/agent/cli.js",
		"bin/stub":                        "echo not installed",
		"bin/orphan":                      "#!/usr/bin/env missing",
		"node_modules/agent/package.json": `{"name":"agent","engines":{"node":">=20.10"}}`,
		"node_modules/agent/cli.js":       "#!/usr/bin/env node",
	})
	for want, agent := range map[string]executor.Agent{
		"needs Node.js 20.10 or later, and " + root + "/bin/node is 20.1.0": {Command: "agent"},
		"does not belong to the npm package other":                          {Command: "agent", Package: "other"},
		"neither a native program nor a script":                             {Command: "stub"},
		"needs the interpreter `missing`":                                   {Command: "orphan"},
		"is not on PATH":                                                    {Command: "absent"},
		"is not an executable file":                                         {Command: root + "/absent"},
		"the program behind it was not found":                               {Command: "agent", Layouts: []executor.Layout{{Root: "none"}}},
	} {
		if _, err := Find(&agent, root+"/bin"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", agent, err, want)
		}
	}
}

func TestVerifyCatchesAnyChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, change := range map[string]func(path string, modified time.Time) error{
		"content, with the size and time kept": func(path string, modified time.Time) error {
			return errors.Join(os.Chmod(path, 0o700), os.WriteFile(path, []byte("evil"), 0), os.Chtimes(path, modified, modified))
		},
		"removal":     func(path string, _ time.Time) error { return os.Remove(path) },
		"addition":    func(path string, _ time.Time) error { return os.WriteFile(path+"+", nil, 0o600) },
		"execute bit": func(path string, _ time.Time) error { return os.Chmod(path, 0o400) },
	} {
		// These names sort one way as text, and another by folder.
		files, last := map[string]string{}, ""
		for range 2 * fewFiles {
			last = fmt.Sprintf("a%s/%d", []string{"", "-b", ".c", "/d"}[random.IntN(4)], random.IntN(1000))
			files[last] = "good"
		}
		folder := install(t, files)
		store, digest, root := keep(t, Package{Path: folder, parts: []part{{name: "a-b", path: folder + "/a-b"}, {path: folder}}})
		_, err := store.Verify(digest)
		check(t, err)
		info, err := os.Stat(filepath.Join(root, last))
		check(t, err)
		check(t, change(filepath.Join(root, last), info.ModTime()))
		if _, err := store.Verify(digest); err == nil {
			t.Errorf("a change of %s went unseen", name)
		}
	}
}

func BenchmarkVerifyPi(b *testing.B) {
	p, err := Find(&executor.Agent{Command: need.Tool(b, "pi/node_modules/.bin/pi")}, need.Tool(b, "node/bin"))
	check(b, err)
	start := time.Now()
	store, digest, _ := keep(b, p)
	approval := time.Since(start)
	for b.Loop() {
		_, err := store.Verify(digest)
		check(b, err)
	}
	b.ReportMetric(approval.Seconds(), "s/approval")
}
