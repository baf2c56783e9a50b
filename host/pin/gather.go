package pin

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/shebang"
)

// The folders of a gathered snapshot.
const (
	programFolder     = "program"
	interpreterFolder = "interpreter"
)

// gather finds what a command needs in order to run, for an agent with no Layouts.
func gather(agent *executor.Agent, command, searchPath string) (Package, error) {
	command = behindShim(command)
	owner, inPackage := owningPackage(command)
	if agent.Package != "" && owner.field("name") != agent.Package {
		return Package{}, notTheRealOne(agent, "%s does not belong to the npm package "+agent.Package, command)
	}
	line, isScript := shebang.Read(command)
	if !isScript && !isNative(command) {
		return Package{}, op.Errorf(op.NotInstalled, "%s is neither a native program nor a script that starts with #!", command).
			Next("add that line; for an npm package, install it again and let its install script run")
	}

	found := Package{Path: command, Version: cmp.Or(owner.field("version"), op.UnknownVersion)}
	switch {
	case !inPackage:
		found.parts = withLibraries(command, filepath.Base(agent.Command))
	case isScript:
		found.Path, found.parts = owner.folder, append([]part{{name: command, path: command}}, owner.withDependencies()...)
	default: // the dependencies of a native program are its builds for each platform
		found.Path = owner.folder
		found.parts = append(withLibraries(command, filepath.Base(command)), part{name: owner.folder, path: owner.folder, withoutModules: true})
	}
	found.Entry = moveTo(programFolder, found.parts)
	if !isScript {
		return found, nil
	}

	interpreter, err := findInterpreter(line.Interpreter, searchPath, command, owner)
	if err != nil {
		return Package{}, err
	}
	if dir := filepath.Dir(interpreter); runtime.GOOS == "darwin" && (dir == "/bin" || dir == "/usr/bin") {
		return found, nil // macOS seals these, and may refuse to run a copy
	}
	parts := withLibraries(interpreter, filepath.Base(line.Interpreter))
	found.Interpreter = moveTo(interpreterFolder, parts)
	found.parts = append(found.parts, parts...)
	return found, nil
}

func findInterpreter(name, searchPath, script string, owner npmPackage) (string, error) {
	// A version manager's shim is a script, and picks its program anew at each run.
	candidates := slices.DeleteFunc(lookPath(name, searchPath), func(path string) bool { return !isNative(path) })
	if len(candidates) == 0 {
		return "", op.Errorf(op.NotInstalled, "%s needs the interpreter `%s`, and no native program has that name", script, name).
			Next("install it, and put its own folder on PATH, not a version manager's shims")
	}
	if filepath.Base(name) == "node" {
		return newEnoughNode(candidates, owner)
	}
	return candidates[0], nil
}

// moveTo turns the parts' absolute names into names within a folder of the snapshot. They keep their places relative
// to each other, since that is how they find each other. It returns the new name of the first.
func moveTo(folder string, parts []part) string {
	base := filepath.Dir(parts[0].name)
	for _, p := range parts {
		for base != "/" && !strings.HasPrefix(p.name+"/", base+"/") {
			base = filepath.Dir(base)
		}
	}
	// Node.js finds a dependency by these folders' names.
	for name := filepath.Base(base); name == modules || strings.HasPrefix(name, "@"); name = filepath.Base(base) {
		base = filepath.Dir(base)
	}
	for i := range parts {
		parts[i].name = filepath.Join(folder, strings.TrimPrefix(parts[i].name, base))
	}
	return parts[0].name
}
