package routine

import (
	"encoding/json/v2"

	"github.com/maiaos/maia/core/rule"
	"github.com/maiaos/maia/sdk/op"
)

// scope is all that a when expression sees.
type scope struct {
	Data   map[string]any `expr:"data"`
	Type   string         `expr:"event"`
	ID     string         `expr:"id"`
	Source string         `expr:"source"`
}

// newTest decodes an event once, for all the expressions that look at it.
func newTest(event op.SourceEvent) func(rule.Rule[scope]) (bool, error) {
	seen := scope{Type: event.Type, ID: event.ID, Source: event.Source}
	_ = json.Unmarshal(event.Data, &seen.Data) // data that is no object has no fields
	return rule.Test(seen)
}
