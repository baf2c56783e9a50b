package routine

import (
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/maiaos/maia/core/admission"
	"github.com/maiaos/maia/core/cron"
	"github.com/maiaos/maia/core/ledger"
	"github.com/maiaos/maia/core/rule"
	"github.com/maiaos/maia/core/source"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/sdk/op"
)

// Check refuses a definition that could never run, for what it says by itself.
func Check(d op.RoutineDefinition) error {
	if err := d.Validate(); err != nil {
		return err
	}
	_, problem := ledger.Order(d.Steps)
	if d.Cron != "" && problem == nil {
		_, problem = cron.Parse(d.Cron, d.Timezone)
	}
	if d.When != "" && problem == nil {
		_, problem = rule.Compile[scope](d.When)
	}
	return problem
}

// BindSource finds the source that terms name, which must be their Project's and declare their event.
func (t *Terms) BindSource(tx *store.Tx, projectID string) error {
	if t.Source == "" {
		return nil
	}
	from, err := source.Resolve(tx, admission.Node, t.Source)
	switch _, declared := from.Events[t.Event]; {
	case err != nil:
		return err
	case from.ProjectID != projectID:
		return op.Errorf(op.Invalid, "the source %s belongs to the Project %s", from.Name, from.Project).Next("define the Routine there, with --project")
	case !declared:
		return op.Errorf(op.Invalid, "the source %s declares no event type %.80q", from.Name, t.Event).
			Next("use one of: %s", strings.Join(slices.Sorted(maps.Keys(from.Events)), ", "))
	}
	t.SourceID = from.ID
	return nil
}

// Describe adds all that a Routine would do to a preview.
func (t Terms) Describe(p *admission.Proposal, name string, now time.Time) {
	var times []string
	for _, at := range t.upcoming(now) {
		times = append(times, at.Format("Mon 2006-01-02 15:04 MST"))
	}
	p.Details = append(p.Details, op.Detail{Label: name, Value: t.Trigger()})
	if times != nil {
		p.Details = append(p.Details, op.Detail{Label: "next", Value: strings.Join(times, "\n")})
	}
	text := jsontext.Value(store.Encode(t.RoutineDefinition))
	p.Binds = append(p.Binds, name, string(text), t.SourceID, t.GateID)
	_ = text.Indent(jsontext.WithIndent("  ")) // it was just encoded
	p.Body += name + " " + string(text) + "\n"
}

func (t Terms) maxOpen() int { return cmp.Or(t.MaxOpen, defaultOpen) }

func (t Terms) overlap() op.Overlap {
	if t.Source != "" {
		return cmp.Or(t.Overlap, op.OverlapAllow)
	}
	return cmp.Or(t.Overlap, op.OverlapSkip)
}
