package cockpit

import (
	"context"
	"net/http"

	"github.com/maiaos/maia/cmd/maia/internal/fleet"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// ask passes a query through. Whatever changes anything is a fleet.Action, so that a page chooses only part of its input.
func (c *Cockpit) ask(w http.ResponseWriter, r *http.Request) {
	answering(func(ctx context.Context, in op.JSON) (op.JSON, error) {
		spec := op.Named(r.PathValue("operation"))
		if spec == nil || !spec.Cockpit || spec.Kind != op.Query || spec == op.EventList.Spec { // that only places the stream
			return nil, op.Errorf(op.Denied, "the cockpit does not ask %.60q", r.PathValue("operation")).Next("use the command line")
		}
		return c.fleet.Ask(ctx, client.Untyped(spec), in)
	})(w, r)
}

func (c *Cockpit) diff(ctx context.Context, in op.SessionRef) (fleet.Diff, error) {
	return c.fleet.Diff(ctx, in.Session)
}

// lineComment is an Action that gives a Session a prompt, whose Text is about one line.
type lineComment struct {
	fleet.Action
	Path string     `json:"path"`
	Line fleet.Line `json:"line"`
}

func (c *Cockpit) comment(ctx context.Context, in lineComment) (fleet.Done, error) {
	in.Text = fleet.Comment(in.Path, in.Line, in.Text)
	return c.fleet.Do(ctx, in.Action)
}
