package boxed

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

func TestTheWatchTypesEachAnswerAndPassesItOn(t *testing.T) {
	for name, c := range map[string]struct {
		status           int
		retryAfter, body string
		reason           op.Reason
		final            bool
	}{
		"success":       {status: 200, body: "fine"},
		"a refused key": {status: 401, body: `{"error":{"message":"no"}}`, reason: op.AuthRefused},
		"a short wait":  {status: 429, retryAfter: "2", reason: op.RateLimited},
		"a long wait":   {status: 429, retryAfter: "3600", reason: op.RateLimited, final: true},
		"a spent quota": {status: 429, body: `{"error":{"code":"insufficient_quota"}}`, reason: op.UsageLimit, final: true},
		"an outage":     {status: 503, body: "<html>", reason: op.Overloaded},
	} {
		t.Run(name, func(t *testing.T) {
			gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Retry-After", c.retryAfter)
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body+" "+r.URL.Path)
			}))
			defer gateway.Close()
			watch := newWatch(executor.Launch{Gateway: &executor.Gateway{URL: gateway.URL + "/base"}})
			relay, err := watch.listen()
			if err != nil {
				t.Fatal(err)
			}
			defer watch.close()
			turn, release := watch.Guard(t.Context())
			defer release()

			answer, err := http.Post(relay.URL+"/v1/messages", "", nil)
			if err != nil {
				t.Fatal(err)
			}
			defer answer.Body.Close()
			if body, _ := io.ReadAll(answer.Body); answer.StatusCode != c.status || string(body) != c.body+" /base/v1/messages" {
				t.Errorf("the agent got %s %q", answer.Status, body)
			}
			if trouble := watch.Trouble(); (trouble == nil) != (c.reason == "") || trouble != nil && trouble.Reason != c.reason {
				t.Errorf("the trouble is %+v, want the reason %q", trouble, c.reason)
			}
			if cause := context.Cause(turn); (cause != nil) != c.final {
				t.Errorf("the turn's end has the cause %v, want one: %t", cause, c.final)
			}
		})
	}
}
