package cli

import (
	"cmp"
	"context"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

type pullFields struct {
	Repository string `json:"repository,omitzero" jsonschema:"as OWNER/NAME (default: the only one that is configured)"`
	Title      string `json:"title,omitzero" jsonschema:"its title (default: the Session's)"`
	Body       string `json:"body,omitzero" jsonschema:"its description (default: the Session's last reply)"`
	Base       string `json:"base,omitzero" jsonschema:"the branch to merge into (default: the one that the Session started from)"`
	Draft      bool   `json:"draft,omitzero" jsonschema:"open it as a draft"`
}

type pullInput struct {
	op.SessionRef
	pullFields
	Extension string `json:"extension,omitzero" jsonschema:"the instance that opens it (default github)"`
}

type openedPull struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	SHA    string `json:"sha"`
}

func pullCommand() *Command {
	return command[openedPull](op.Spec{
		Name: "session.pr", Summary: "Push a Session's branch, and open its pull request. Each later turn is pushed too",
		Kind: op.Effect, Risk: op.Consequential, Example: "maia session pr 3fa8 --draft",
	}, func(ctx context.Context, inv *invocation, in pullInput) error {
		target := op.ToolRunInput{Extension: cmp.Or(in.Extension, "github"), Tool: "open_pull_request", Session: in.Session}
		opened, err := runTool[pullFields, openedPull](ctx, inv, target, in.pullFields, true)
		if err != nil {
			return err
		}
		inv.note("Its failed checks, comments and conflicts go back to the Session, and each later turn is pushed.")
		return show(inv, opened, func(s *screen.Screen, _ openedPull) { s.Line(screen.Plain.Of(opened.URL)) })
	})
}
