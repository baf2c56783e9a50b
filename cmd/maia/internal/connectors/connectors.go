// Package connectors lists those that are built in.
package connectors

import (
	"io/fs"
	"path"
	"strings"

	"github.com/maiaos/maia/plugins/a2a"
	"github.com/maiaos/maia/plugins/github"
	"github.com/maiaos/maia/plugins/nomad"
	"github.com/maiaos/maia/plugins/notify"
	"github.com/maiaos/maia/sdk/extension"
)

// All returns them. Each is off until it is admitted.
func All() []extension.BuiltIn {
	return []extension.BuiltIn{github.New(), a2a.New(), notify.New(), nomad.New()}
}

// Templates returns the Routines that they ship, by name.
func Templates() map[string][]byte {
	templates := map[string][]byte{}
	for _, connector := range All() {
		if connector.Files == nil {
			continue
		}
		names, _ := fs.Glob(connector.Files, "routines/*.jsonc") // embedded files can always be read
		for _, name := range names {
			templates[strings.TrimSuffix(path.Base(name), ".jsonc")], _ = fs.ReadFile(connector.Files, name)
		}
	}
	return templates
}
