package pin

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/shebang"
)

const modules = "node_modules"

// npmPackage is a folder with a package.json.
type npmPackage struct {
	folder   string
	metadata gjson.Result
}

func (n npmPackage) field(path string) string { return n.metadata.Get(path).Str }

func readPackage(folder string) (npmPackage, bool) {
	metadata, err := os.ReadFile(filepath.Join(folder, "package.json"))
	return npmPackage{folder, gjson.ParseBytes(metadata)}, err == nil
}

// owningPackage finds the package that was installed with the command in it, or that names it as one of its own.
// A script that merely lies somewhere below a package.json belongs to none.
func owningPackage(command string) (npmPackage, bool) {
	for folder := filepath.Dir(command); folder != "/"; folder = filepath.Dir(folder) {
		candidate, ok := readPackage(folder)
		if !ok {
			continue
		}
		owns := strings.HasSuffix(folder, "/"+modules+"/"+candidate.field("name"))
		candidate.metadata.Get("bin").ForEach(func(_, program gjson.Result) bool {
			owns = owns || filepath.Join(folder, program.Str) == command
			return true
		})
		if owns {
			return candidate, true
		}
	}
	return npmPackage{}, false
}

// behindShim follows the shell script that pnpm installs in the place of a link.
func behindShim(command string) string {
	if line, _ := shebang.Read(command); line.Interpreter != "/bin/sh" {
		return command
	}
	script, _ := os.ReadFile(command) // what cannot be read is no shim
	if target := regexp.MustCompile(`"\$basedir/([^"]+)" +"\$@"`).FindSubmatch(script); target != nil {
		if resolved, err := filepath.EvalSymlinks(filepath.Join(filepath.Dir(command), string(target[1]))); err == nil {
			return resolved
		}
	}
	return command
}

// withDependencies returns the package and all that it declares, wherever Node.js would find them: nested, hoisted
// or linked. Its neighbours are left out. So is a dependency that is not installed, which may be optional.
func (n npmPackage) withDependencies() (parts []part) {
	seen := map[string]bool{n.folder: true}
	for queue := []npmPackage{n}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if !slices.ContainsFunc(parts, func(p part) bool { return p.link == "" && strings.HasPrefix(next.folder, p.path+"/") }) {
			parts = append(parts, part{name: next.folder, path: next.folder})
		}
		for _, name := range next.metadata.Get("[dependencies.@keys,optionalDependencies.@keys,peerDependencies.@keys].@flatten").Array() {
			place, dependency := next.resolve(name.Str)
			if place == "" {
				continue
			}
			if target, err := filepath.Rel(filepath.Dir(place), dependency.folder); err == nil && place != dependency.folder {
				parts = append(parts, part{name: place, link: target})
			}
			if !seen[dependency.folder] {
				seen[dependency.folder] = true
				queue = append(queue, dependency)
			}
		}
	}
	return parts
}

// resolve returns where Node.js looks a dependency up, and the package that is or is linked there.
func (n npmPackage) resolve(name string) (place string, dependency npmPackage) {
	for folder := n.folder; folder != "/" && filepath.IsLocal(name); folder = filepath.Dir(folder) {
		place := filepath.Join(folder, modules, name)
		if dependency, ok := readPackage(place); ok {
			if resolved, err := filepath.EvalSymlinks(place); err == nil {
				return place, npmPackage{resolved, dependency.metadata}
			}
		}
	}
	return "", npmPackage{}
}
