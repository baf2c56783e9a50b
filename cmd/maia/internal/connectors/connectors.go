// Package connectors lists those that are built in.
package connectors

import (
	"io/fs"
	"path"
	"strings"

	"github.com/maiaos/maia/plugins/a2a"
	"github.com/maiaos/maia/plugins/github"
	"github.com/maiaos/maia/plugins/notify"
	"github.com/maiaos/maia/sdk/extension"
)

// All returns them. Each is off until it is admitted.
func All() []extension.BuiltIn {
	return []extension.BuiltIn{github.New(), a2a.New(), notify.New()}
}
