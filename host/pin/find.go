package pin

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

const unknownVersion = "unknown"

// Package is a program as it is installed.
type Package struct {
	// Path is its folder, or the program itself when that is one file.
	Path string
	// Entry is the program, relative to the snapshot.
	Entry   string
	Version string
}

// Find resolves an agent's command to its whole package. It runs nothing.
func Find(agent *executor.Agent, searchPath string) (Package, error) {
	command := lookPath(agent.Command, cmp.Or(searchPath, os.Getenv("PATH")))
	if command == "" {
		return Package{}, op.Errorf(op.NotInstalled, "the agent CLI `%s` is not on PATH", agent.Command).
			Next("install it with `%s`", agent.Install)
	}
	for _, layout := range agent.Layouts {
		if found, ok := match(layout, filepath.Dir(command)); ok {
			return found, nil
		}
	}
	if isScript(command) {
		return Package{}, op.Errorf(op.NotInstalled, "%s is a script, and the program behind it was not found", command).
			Next("put the real `%s` first on PATH, or install it with `%s`", agent.Command, agent.Install)
	}
	return Package{Path: command, Entry: agent.Command, Version: unknownVersion}, nil
}

// lookPath skips relative folders, which would let a repository plant the command.
func lookPath(name, searchPath string) string {
	for _, dir := range filepath.SplitList(searchPath) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			if resolved, err := filepath.EvalSymlinks(found); err == nil {
				return resolved
			}
		}
	}
	return ""
}

func match(layout executor.Layout, commandDir string) (Package, bool) {
	roots, _ := filepath.Glob(filepath.Join(escapeGlob(commandDir), layout.Root)) // a bad pattern matches nothing
	for _, root := range roots {
		metadata, err := os.ReadFile(filepath.Join(root, layout.Metadata))
		if err != nil {
			continue
		}
		if _, err := exec.LookPath(filepath.Join(root, layout.Program)); err != nil {
			continue
		}
		if root, err := filepath.EvalSymlinks(root); err == nil {
			return Package{root, layout.Program, cmp.Or(gjson.GetBytes(metadata, "version").Str, unknownVersion)}, true
		}
	}
	return Package{}, false
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(path)
}

func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 2)
	_, _ = file.Read(start) // a shorter file is no script
	return bytes.Equal(start, []byte("#!"))
}

// Self is the running binary, which serves the built-in plugins.
func Self() (Package, error) {
	if runtime.GOOS == "linux" { // this name still gives the running bytes after an upgrade has replaced the file
		return Package{Path: "/proc/self/exe", Entry: "maia"}, nil
	}
	path, err := os.Executable()
	return Package{Path: path, Entry: "maia"}, err
}
