package pin

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/shebang"
)

// Package is a program as it is installed.
type Package struct {
	// Path is its folder, or the program itself when that is one file.
	Path string
	// Entry is the program, relative to the snapshot.
	Entry string
	// Interpreter runs an Entry that is a script. It too is relative to the snapshot.
	Interpreter string
	Version     string

	// parts are what the snapshot holds, when that is not just Path.
	parts []part
}

// Find resolves an agent's command to its whole package. It runs nothing.
func Find(agent *executor.Agent, searchPath string) (Package, error) {
	searchPath = cmp.Or(searchPath, os.Getenv("PATH"))
	commands := lookPath(agent.Command, searchPath)
	if len(commands) == 0 {
		return Package{}, notFound(agent)
	}
	command := commands[0]
	if len(agent.Layouts) == 0 {
		return gather(agent, command, searchPath)
	}
	for _, layout := range agent.Layouts {
		if found, ok := match(layout, filepath.Dir(command)); ok {
			return found, nil
		}
	}
	if _, isScript := shebang.Read(command); isScript {
		return Package{}, notTheRealOne(agent, "%s is a script, and the program behind it was not found", command)
	}
	return Package{Path: command, Entry: agent.Command, Version: op.UnknownVersion}, nil
}

func notFound(agent *executor.Agent) error {
	where := "on PATH"
	if filepath.IsAbs(agent.Command) {
		where = "an executable file"
	}
	err := op.Errorf(op.NotInstalled, "the agent CLI `%s` is not %s", agent.Command, where)
	if agent.Install == "" {
		return err.Next("install it, or name it in the Connection by its absolute path")
	}
	return err.Next("install it with `%s`", agent.Install)
}

func notTheRealOne(agent *executor.Agent, cause, command string) error {
	return op.Errorf(op.NotInstalled, cause, command).
		Next("put the real `%s` first on PATH, or install it with `%s`", agent.Command, agent.Install)
}

// lookPath returns every program of that name, with links resolved.
// It skips relative folders, which would let a repository plant the command.
func lookPath(name, searchPath string) (programs []string) {
	if filepath.IsAbs(name) {
		searchPath = "/"
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			if resolved, err := filepath.EvalSymlinks(found); err == nil {
				programs = append(programs, resolved)
			}
		}
	}
	return programs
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
			return Package{Path: root, Entry: layout.Program, Version: cmp.Or(gjson.GetBytes(metadata, "version").Str, op.UnknownVersion)}, true
		}
	}
	return Package{}, false
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(path)
}

// Self is the running binary, which serves the built-in plugins.
func Self() (Package, error) {
	if runtime.GOOS == "linux" { // this name still gives the running bytes after an upgrade has replaced the file
		return Package{Path: "/proc/self/exe", Entry: "maia"}, nil
	}
	path, err := os.Executable()
	return Package{Path: path, Entry: "maia"}, err
}
