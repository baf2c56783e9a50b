package doctor

import (
	"context"
	"fmt"

	"github.com/maiaos/maia/core/connection"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
)

func checkSecrets(ctx context.Context, dir home.Dir) Check {
	secrets, err := secret.Open(layout.Home{Dir: dir})
	if err == nil {
		err = secrets.Try(ctx)
	}
	if others := secrets.Elsewhere(); err == nil && others > 0 {
		return Check{
			Name: "secrets", Status: Warn, Detail: fmt.Sprintf("%s; keys in another store: %d", secrets.Chosen, others),
			Fix: "move each with " + secret.MoveCommand,
		}
	}
	return verdict("secrets", string(secrets.Chosen), Fail, err)
}

// checkKeys finds the Connections whose keys are lost, as after a restore on another machine.
func checkKeys(ctx context.Context, dir home.Dir) (lost []Check) {
	h := layout.Home{Dir: dir}
	// Other checks say why either cannot be read.
	secrets, _ := secret.Open(h)
	keyed, _ := store.Inspect(ctx, h.Database(), func(tx *store.Tx) ([]connection.Connection, error) { return connection.WithKeys(tx), nil })
	for _, account := range keyed {
		if _, err := secrets.Get(ctx, account.Secret); op.Is(err, op.NotFound) {
			lost = append(lost, Check{"account", Warn, "the key of " + account.Name + " is gone", "give it again with " + secret.MoveCommand})
		} else if err != nil {
			break // a store that does not answer would be waited for once per key
		}
	}
	return lost
}
