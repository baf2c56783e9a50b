package machine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Catalog is the executors that a Node can launch.
type Catalog struct {
	BuiltIn  []executor.Manifest
	admitted atomic.Pointer[[]extension.Instance]
}

// SetAdmitted replaces the executors that come from extensions.
func (c *Catalog) SetAdmitted(instances []extension.Instance) {
	c.admitted.Store(new(slices.DeleteFunc(slices.Clone(instances), func(i extension.Instance) bool { return !i.Manifest.Is(op.ExecutorKind) })))
}

func (c *Catalog) instances() []extension.Instance {
	return *cmp.Or(c.admitted.Load(), new([]extension.Instance))
}

// Admitted returns the extension that serves an executor, if one does.
func (c *Catalog) Admitted(name string) (extension.Instance, bool) {
	for _, i := range c.instances() {
		if i.Name == name {
			return i, true
		}
	}
	return extension.Instance{}, false
}

// All lists the executors, the built-in ones first.
func (c *Catalog) All() []executor.Manifest {
	all := slices.Clone(c.BuiltIn)
	for _, i := range c.instances() {
		manifest := executor.Manifest{Name: i.Name, Title: i.Name, Capabilities: i.Manifest.Executor.Capabilities}
		if command := i.Manifest.Executor.Agent; command != "" {
			manifest.Title, manifest.Agent = command, &executor.Agent{Command: command}
		}
		all = append(all, manifest)
	}
	return all
}

// Find returns an executor by name.
func (c *Catalog) Find(name string) (executor.Manifest, error) {
	var names []string
	for _, manifest := range c.All() {
		if strings.EqualFold(manifest.Name, name) {
			return manifest, nil
		}
		names = append(names, manifest.Name)
	}
	return executor.Manifest{}, op.Errorf(op.NotFound, "there is no executor %.80q", name).Next("choose one of: %s", strings.Join(names, ", "))
}

// LoginFolder is where this user's agent CLI keeps its own login. It is empty for an executor that has none.
func LoginFolder(manifest executor.Manifest, caller op.Surroundings) string {
	if manifest.Login == nil {
		return ""
	}
	user, _ := os.UserHomeDir() // with no home there is no login to find
	lookUp := caller.Lookup
	if caller.Shell == nil {
		lookUp = os.Getenv
	}
	folder, _ := filepath.Abs(cmp.Or(lookUp(manifest.Login.HomeVariable), filepath.Join(user, manifest.Login.HomeFolder)))
	return folder
}

// CheckLogin refuses a folder with no login in it. It looks for the file, and never opens it.
func CheckLogin(manifest executor.Manifest, folder string) error {
	if manifest.Login == nil {
		return nil
	}
	if _, err := os.Stat(filepath.Join(folder, manifest.Login.Marker)); err != nil {
		return op.Errorf(op.NotSignedIn, "%s is not signed in: there is no %s in %s", manifest.Title, manifest.Login.Marker, folder).
			Next("run `%s`, or use a gateway: `maia connection add NAME --executor %s --gateway URL --key-stdin`", manifest.Login.Command, manifest.Name).
			About(manifest.Name)
	}
	return nil
}

// CheckNeeds refuses an executor whose sandbox lacks a program.
func CheckNeeds(manifest executor.Manifest) error {
	for _, program := range manifest.Needs {
		if _, err := exec.LookPath(program); err != nil {
			return op.Errorf(op.Unavailable, "%s needs %s for its sandbox, and Maia runs nothing unconfined", manifest.Title, program).
				Next("install it: `sudo apt install %s`", program)
		}
	}
	return nil
}
