package operations

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/registry"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/projectconfig"
	"github.com/maiaos/maia/sdk/op"
)

func (h handlers) registerInventory(r *registry.Registry) {
	r.Staged(op.ProjectSync, registry.Stages[op.ProjectSyncInput, []op.Project, op.Page[op.Project]]{
		Prepare: h.readInventory,
		Propose: proposeInventory,
		Apply: func(c *journal.Change, _ admission.Principal, wanted []op.Project) (page op.Page[op.Project], err error) {
			for _, entry := range wanted {
				if entry.Workspace != "" {
					project.EnsureWorkspace(c, entry.Workspace)
				}
				added, err := addProject(c, entry)
				if err != nil {
					return page, err
				}
				page.Items = append(page.Items, added)
			}
			return page, nil
		},
	})
}

func (h handlers) readInventory(ctx context.Context, caller admission.Principal, in op.ProjectSyncInput) (wanted []op.Project, err error) {
	file := cmp.Or(in.Path, h.Home.Inventory())
	if !filepath.IsAbs(file) {
		return nil, op.Errorf(op.Invalid, "the inventory's path is not absolute").Next("give it in full")
	}
	entries, err := projectconfig.ReadInventory(file)
	listed := map[string]bool{}
	for _, entry := range entries {
		found, err := h.identifyRef(ctx, caller, entry.Path)
		if err != nil {
			return nil, err
		}
		if listed[found.Path] {
			return nil, op.Errorf(op.Invalid, "%s lists the repository %s twice", file, found.Path).Next("remove one entry")
		}
		listed[found.Path] = true
		found.Name, found.Workspace = entry.Name, entry.Workspace
		wanted = append(wanted, found)
	}
	return wanted, err
}

func proposeInventory(tx *store.Tx, _ admission.Principal, wanted []op.Project) (admission.Proposal, error) {
	var changes []op.Detail
	for _, entry := range wanted {
		switch known, found := project.At(tx, entry.Path, entry.GitDir); {
		case !found:
			changes = append(changes, op.Detail{Label: "add", Value: entry.Path + " to " + cmp.Or(entry.Workspace, "default")})
		case !strings.EqualFold(cmp.Or(entry.Workspace, known.Workspace), known.Workspace):
			changes = append(changes, op.Detail{Label: "move", Value: known.Name + " from " + known.Workspace + " to " + entry.Workspace})
		}
	}
	return admission.Proposal{
		Summary: fmt.Sprintf("Change %d of the %d Projects in the inventory. Those that it leaves out stay.", len(changes), len(wanted)),
		Details: changes, Binds: []string{string(store.Encode(wanted)), string(store.Encode(changes))},
	}, nil
}
