package claude

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

const (
	bashTool     = "Bash"
	questionTool = "AskUserQuestion"
	// patternLetters mean something in Claude Code's rules, and cannot be escaped in all of them.
	patternLetters = `*?[]\`
)

type access int

const (
	hidden access = iota
	system
	readable
	writable
)

type area struct {
	path   string
	access access
}

// guard judges tool calls. File tools run in Claude Code's own process, which its sandbox does not confine.
type guard struct {
	worktree string
	// areas have their links resolved. The last that holds a path decides.
	areas []area
	// tools are the built-in ones that the model is offered.
	tools []string
}

func newGuard(launch executor.Launch) (guard, error) {
	g := guard{tools: []string{bashTool, "Read", "Grep", "Glob", questionTool}}
	if !launch.ReadOnly {
		g.tools = append(g.tools, "Write", "Edit", "NotebookEdit")
	}
	if launch.WebSearch {
		g.tools = append(g.tools, "WebSearch")
	}
	own, err := os.Getwd()
	if err != nil {
		return g, err
	}
	if g.worktree, err = filepath.EvalSymlinks(launch.Worktree); err != nil {
		return g, err
	}
	for _, folder := range systemFolders() {
		g.add(folder, system)
	}
	for _, mount := range launch.Mounts() {
		if mount.Writable {
			g.add(mount.Path, writable)
		} else {
			g.add(mount.Path, readable)
		}
	}
	for _, private := range []string{launch.VendorHome, launch.Socket, own} {
		g.add(private, hidden)
	}
	slices.SortStableFunc(g.areas, func(a, b area) int { return cmp.Compare(len(a.path), len(b.path)) })
	for _, area := range g.areas {
		if strings.ContainsAny(area.path, patternLetters) {
			return g, &op.Failure{
				Reason:  op.SandboxFailed,
				Message: fmt.Sprintf("%s's sandbox would read the path %s as a pattern", title, area.path),
				Hint:    "use folders with none of " + patternLetters + " in their paths",
			}
		}
	}
	return g, nil
}

// systemFolders are those that the sdk's sandbox shows on this system.
func systemFolders() (folders []string) {
	for _, pattern := range []string{"/*", "/nix/*", "/opt/*", "/private/*", "/private/var/*", "/Library/*", "/Applications/*"} {
		found, _ := filepath.Glob(pattern) // the patterns are valid
		folders = append(folders, slices.DeleteFunc(found, func(path string) bool { return !sandbox.Spec{}.Shows(path) })...)
	}
	return folders
}

// add skips a path that does not exist, for which the sandbox would make a placeholder.
func (g *guard) add(path string, access access) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		g.areas = append(g.areas, area{resolved, access})
	}
}

func (g guard) holdsWritable(folder string) bool {
	return slices.ContainsFunc(g.areas, func(a area) bool { return a.access == writable && sandbox.Within(a.path, folder) })
}

// fileAccess is what a tool needs of the path that it names. It is hidden for a tool that names none.
func fileAccess(tool string) (need access, field string) {
	switch tool {
	case "Read":
		return system, "file_path"
	case "Grep", "Glob":
		return system, "path"
	case "Write", "Edit":
		return writable, "file_path"
	case "NotebookEdit":
		return writable, "notebook_path"
	}
	return hidden, ""
}

// check says why a call must not run. Only admitted servers are loaded, so any MCP tool may.
func (g guard) check(tool string, input gjson.Result) error {
	if !slices.Contains(g.tools, tool) && !strings.HasPrefix(tool, "mcp__") {
		return fmt.Errorf("this Session has no tool %s", tool)
	}
	need, field := fileAccess(tool)
	if need == hidden {
		return nil
	}
	path := input.Get(field).String()
	if pattern := input.Get("pattern").String(); tool == "Glob" {
		if strings.Contains(pattern, "..") {
			return errors.New("a pattern cannot hold ..; name the folder in path")
		}
		if filepath.IsAbs(pattern) { // its fixed start then takes the place of the path
			path = filepath.Dir(pattern[:strings.IndexAny(pattern+"*", "*?[{")])
		}
	}
	return g.checkPath(path, need)
}

func (g guard) checkPath(path string, need access) error {
	// Claude Code would expand or trim these, and so use another path than the one that is checked.
	if strings.HasPrefix(path, "~") || path != strings.TrimSpace(path) {
		return errors.New("give the path in full, with no ~ and no space around it")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.worktree, path)
	}
	resolved, err := resolve(filepath.Clean(path))
	var granted access
	for _, area := range g.areas {
		if err == nil && sandbox.Within(resolved, area.path) {
			granted = area.access
		}
	}
	switch {
	case granted == hidden:
		return fmt.Errorf("%s is outside what this Session may reach", path)
	case granted < need, need == writable && sandbox.Within(resolved, g.worktree) && inGitData(strings.TrimPrefix(resolved, g.worktree)):
		return fmt.Errorf("%s is read-only in this Session", path)
	}
	return nil
}

func inGitData(path string) bool { return strings.Contains(strings.ToLower(path)+"/", "/.git/") }

// resolve follows the links in a path whose end need not exist yet. A link that leads nowhere is an error.
func resolve(path string) (string, error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return filepath.EvalSymlinks(path)
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}
