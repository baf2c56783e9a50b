package machine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Catalog is the executors that a Node can launch.
type Catalog []executor.Manifest

// Find returns an executor by name.
func (c Catalog) Find(name string) (executor.Manifest, error) {
	var names []string
	for _, manifest := range c {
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
