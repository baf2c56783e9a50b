package operations

import (
	"cmp"
	"context"
	"slices"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/project"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/placement"
	"github.com/maiaos/maia/sdk/op"
)

// choosePlacement fills in where a Session runs, and keeps the accounts that can go there.
func (h handlers) choosePlacement(ctx context.Context, projectID string, in op.SessionCreateInput, n *creation) error {
	if in.HostAuthority {
		return nil
	}
	i, err := h.Store.Read(ctx, func(tx *store.Tx) (extension.Instance, error) {
		return extension.PlacementNamed(tx, cmp.Or(in.Placement, h.parentPlacement, project.Guard(tx, projectID).Placement))
	})
	n.origin.Placement = i.Name
	if err != nil || i.Name == "" {
		return err
	} else if !h.takesWorkers {
		return placement.ErrNoListener()
	}
	portable := slices.DeleteFunc(slices.Clone(n.accounts), func(account connection.Connection) bool { return account.Login != "" })
	if len(portable) == 0 {
		return placement.ErrNoGateway(n.accounts[0].Name, n.accounts[0].Executor)
	}
	n.accounts = portable
	return i.CheckReady()
}
