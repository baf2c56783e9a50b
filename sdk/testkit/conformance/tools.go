package conformance

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/socket"
	"github.com/maiaos/maia/sdk/tools"
)

const listing = ";; mcp " + tools.ServerName + " list_sessions {} ;; output"

// ServeNode answers the calls of Maia's tools that have the Session's credential, each with the JSON that result returns.
func (s *Session) ServeNode(result func(*http.Request) string) {
	listener, err := socket.Listen(s.Launch.Socket)
	s.Must(err)
	credential := "Bearer " + s.Launch.Token
	node := &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the context tell that the caller has left
		if r.Header.Get("Authorization") == credential {
			fmt.Fprintf(w, `{"ok":true,"result":%s}`, result(r))
		}
	})}
	go node.Serve(listener) //nolint:errcheck // it ends by being closed
	s.Cleanup(func() { node.Close() })
}

func checkOwnTools(s *Session) {
	answers, waiting, left := make(chan string, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	s.ServeNode(func(r *http.Request) string {
		select {
		case id := <-answers:
			return fmt.Sprintf(`{"items":[{"id":%q}]}`, id)
		default:
			waiting <- struct{}{}
			<-r.Context().Done()
			left <- struct{}{}
			return "{}"
		}
	})
	list := func(id string) *Turn {
		answers <- id
		turn := s.Complete(listing)
		turn.WantSaid(id)
		turn.Want(s.opaque || slices.ContainsFunc(turn.Items(op.ToolCallItem), func(i op.Item) bool {
			return strings.HasSuffix(i.Tool, "list_sessions") && strings.Contains(i.Text, id) && !i.Failed
		}), "a tool call with its result")
		return turn
	}

	s.Launch.ReadOnly = true
	turn := list("session_godwit")
	first := s.Model.Requests()[0].Body
	turn.Want(strings.Contains(first, `list_sessions","description"`) || strings.Contains(first, `list_sessions","parameters"`), "the first request to declare the tool")
	opening, _, _ := strings.Cut(tools.Guide(s.Launch.Role), ".")
	turn.Want(strings.Count(first, opening) == 1, "the guide to reach the model once")

	turn = s.Begin(listing)
	s.waitFor("the call to reach the Node", waiting)
	turn.Interrupt()
	s.waitFor("the call to end", left)
	turn.Ends(op.TurnInterrupted)

	s.Stop()
	s.Launch.ReadOnly = false
	list("session_avocet").Want(!s.Heard(s.Launch.Token), "the credential to stay with the plugin")
}
