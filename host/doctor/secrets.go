package doctor

import (
	"context"
	"fmt"

	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/secret"
	"github.com/maiaos/maia/sdk/home"
)

func checkSecrets(ctx context.Context, dir home.Dir) Check {
	store, err := secret.Open(layout.Home{Dir: dir})
	if err == nil {
		err = store.Try(ctx)
	}
	if others := store.Elsewhere(); err == nil && others > 0 {
		return Check{
			Name: "secrets", Status: Warn, Detail: fmt.Sprintf("%s; keys in another store: %d", store.Chosen, others),
			Fix: "move each with " + secret.MoveCommand,
		}
	}
	return verdict("secrets", string(store.Chosen), Fail, err)
}
