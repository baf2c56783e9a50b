package projectconfig

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/maiaos/maia/sdk/jsonc"
	"github.com/maiaos/maia/sdk/op"
)

// Inventory is a projects.jsonc: the Projects that a Node should have.
type Inventory struct {
	jsonc.Header
	Projects []Entry `json:"projects"`
}

// Entry is one Project of an inventory.
type Entry struct {
	Path      string `json:"path" jsonschema:"absolute, starting with ~/, or relative to this file"`
	Name      string `json:"name,omitzero" jsonschema:"default: the folder's"`
	Workspace string `json:"workspace,omitzero" jsonschema:"made if it is new (default: the one that it is in)"`
}

// ReadInventory returns the entries of a file, with their paths made absolute.
func ReadInventory(file string) ([]Entry, error) {
	info, err := os.Stat(file)
	if err == nil && info.Size() > op.MaxRequestBytes {
		return nil, op.Errorf(op.TooLarge, "%s is over the limit of 4 MiB", file).Next("split it")
	}
	text, err := jsonc.ReadFile(file)
	if err != nil {
		return nil, op.Errorf(op.NotFound, "cannot read the inventory: %v", err).Next(`write one, as in {"projects": [{"path": "~/src/shop"}]}`)
	}
	var inventory Inventory
	if err := jsonc.Decode(file, text, &inventory); err != nil {
		return nil, err
	}
	for i, entry := range inventory.Projects {
		if entry.Path == "" {
			return nil, op.Errorf(op.Invalid, "%s: entry %d has no path", file, i+1).Next("give each Project a path")
		}
		if err := cmp.Or(op.ValidateName(entry.Name), op.ValidateName(entry.Workspace)); err != nil {
			return nil, err
		}
		inventory.Projects[i].Path = Expand(entry.Path, filepath.Dir(file))
	}
	return inventory.Projects, nil
}
