package extensions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
)

// Place gives a placement an order. Its error is op.Unavailable when the same order may succeed later.
func (m *Manager) Place(ctx context.Context, name string, order op.PlacementOrder) (op.Placed, error) {
	found, err := m.find(ctx, op.ExtensionRef{Extension: name})
	if err != nil {
		return op.Placed{}, err
	}
	return outlasting(m, found.ID, func(r *runner) (op.Placed, error) {
		reply, err := r.call(ctx, abi.Request{Place: &order})
		_, cut := errors.AsType[cutOff](err)
		if err := r.note(placing, err); err == nil {
			return op.Placed{State: reply.Place.State, Reason: fmt.Sprintf("%.500s", m.machine.Mask.Apply(reply.Place.Reason))}, nil
		} else if cut || slices.Contains([]op.Code{op.Full, op.Timeout, op.OutcomeUnknown}, op.AsError(err).Code) {
			return op.Placed{}, op.Errorf(op.Unavailable, "%v", err)
		} else {
			return op.Placed{}, err
		}
	})
}
