package view

import (
	"cmp"
	"fmt"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/sdk/op"
)

// Conversations is a table of those from outside Maia.
func Conversations(s *screen.Screen, page op.Page[op.Conversation]) {
	list(s, page, "No conversation from outside Maia was held here; --all looks in every folder.", []string{"ID", "AGENT", "UPDATED", "SIZE", "FOLDER", ""}, func(c op.Conversation) row {
		// The first digits of some vendors' IDs are only a time.
		return row{
			bold.F("%.13s", c.Thread), plain.Of(c.Executor), dim.Of(cmp.Or(when(c.Held, "open now"), ago(c.UpdatedAt))), dim.Of(size(c.Bytes)),
			plain.Of(c.Folder), plain.Of(c.Title),
		}
	})
	if len(page.Items) > 0 {
		steps(s, fact("Adopt", fmt.Sprintf("maia session adopt %.13s", page.Items[0].Thread)))
	}
}

// Adopted says where a conversation goes on.
func Adopted(s *screen.Screen, created op.Created) {
	s.Line(plain.Of("It is now the Session "), bold.Of(Short(created.ID)), plain.F(", on %s%s.", created.Branch, when(created.DirtyIncluded, ", with your uncommitted changes")))
	steps(s, fact("Continue", ContinueCommand(created.ID)))
}
