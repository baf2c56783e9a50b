// Package connectors lists those that are built in.
package connectors

import (
	"github.com/maiaos/maia/plugins/notify"
	"github.com/maiaos/maia/sdk/extension"
)

// All returns them. Each is off until it is admitted.
func All() []extension.BuiltIn {
	return []extension.BuiltIn{notify.New()}
}
