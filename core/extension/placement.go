package extension

import (
	"strings"

	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// PlacementNamed returns the instance that a placement's name stands for. The Node's own machine has the zero Instance.
func PlacementNamed(tx *store.Tx, name string) (Instance, error) {
	if name == "" || strings.EqualFold(name, op.LocalPlacement) {
		return Instance{}, nil
	}
	names := []string{op.LocalPlacement}
	for _, i := range All(tx) {
		if !i.Manifest.Is(op.PlacementKind) {
			continue
		} else if strings.EqualFold(i.Name, name) {
			return i, nil
		}
		names = append(names, i.Name)
	}
	return Instance{}, op.Errorf(op.NotFound, "there is no placement %.80q", name).
		Next("set one up with `maia extension configure`, or choose one of: %s", strings.Join(names, ", "))
}
