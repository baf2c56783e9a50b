package notify

import (
	"strings"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

type format string

const (
	jsonFormat  format = "json"
	slackFormat format = "slack"
	ntfyFormat  format = "ntfy"
	textFormat  format = "text"
)

type slackBody struct {
	Text string `json:"text"`
}

func (f format) render(m message) (op.Headers, []byte, error) {
	headers := op.Headers{"content-type": "application/json"}
	switch f {
	case jsonFormat:
		body, err := wire.Marshal(m)
		return headers, body, err
	case slackFormat:
		escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
		body, err := wire.Marshal(slackBody{escape.Replace(m.Data.Text + " Next: `" + m.Data.Next + "`")})
		return headers, body, err
	case ntfyFormat:
		headers["title"] = "Maia: " + strings.Join(strings.Fields(m.Type), " ")
	}
	headers["content-type"] = "text/plain; charset=utf-8"
	return headers, []byte(m.Data.Text + " Next: " + m.Data.Next + "\n"), nil
}
