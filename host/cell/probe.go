package cell

import (
	"context"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// Support is what this machine was seen to do.
type Support struct {
	Tier op.Tier
	// WhyNoCell is set in the cooperative tier.
	WhyNoCell error
	// NoSandbox is set when not even a sandbox runs. Then no agent may.
	NoSandbox error
}

// Probe finds the tier by trying it.
func Probe(ctx context.Context) Support {
	if err := checkNesting(ctx); err != nil {
		return Support{Tier: op.Cooperative, WhyNoCell: err, NoSandbox: sandbox.Check(ctx)}
	}
	return Support{Tier: op.Cell}
}
