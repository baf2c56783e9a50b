package model

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func start(t *testing.T) *Server {
	t.Helper()
	server, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server
}

func user(text string) string {
	return `{"role":"user","content":[{"text":` + quote(text) + `}]}`
}

const toolResult = `{"type":"function_call_output","output":"42"}`

// consult sums up an answer: its status unless that is 200, or else its messages and the names of its tool calls.
func consult(ctx context.Context, server *Server, input ...string) string {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/v1/responses",
		strings.NewReader(`{"model":"m","instructions":"Be kind","input":[`+strings.Join(input, ",")+`]}`))
	request.Header.Set("Authorization", "Bearer key")
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return "no answer"
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		return answer.Status[:3]
	}
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		return "broken"
	}
	var said []string
	for event := range strings.SplitSeq(string(body), "data: ") {
		if gjson.Get(event, "type").Str == "response.output_item.done" {
			said = append(said, gjson.Get(event, "item.content.0.text").Str+gjson.Get(event, "item.name").Str)
		}
	}
	return strings.Join(said, "|")
}

func TestScripts(t *testing.T) {
	server := start(t)
	server.Script("Fix it", "say Fixed")
	const script = "Prose ;; say a ;; run ls ;; output ;; write f x"
	const code = `{"type":"additional_tools","tools":[{"name":"functions","tools":[{"name":"exec"}]}]}`
	for _, c := range []struct {
		want  string
		input []string
	}{
		{"OK.", []string{user("Hello")}},
		{"Fixed", []string{user("Fix it\n")}},
		{"a|exec_command", []string{user(script)}},
		{"a|exec", []string{code, user(script)}},
		{"42|apply_patch", []string{user(script), toolResult}},
		{"Done.", []string{user(script), toolResult, toolResult}},
		{"a|exec_command", []string{user(script), toolResult, user(script)}},
		{"I recall kind|I recall heron", []string{user("a heron"), user(";; recall kind ;; recall heron")}},
		{"I do not recall heron", []string{user(";; recall heron"), `{"content":"I do not recall heron"}`, user("heron ;; recall heron")}},
		{"503", []string{user(";; say a ;; fail 503")}},
		{"429", []string{user(";; fail limit")}},
		{"429", []string{user(";; fail limit-in 3 1 ;; say reset")}},
		{"reset", []string{user(";; fail limit-in 3 1 ;; say reset")}},
		{"400", []string{user(";; fail limit-in")}},
		{"400", []string{user(";; quota 101")}},
		{"broken", []string{user(";; fail cut")}},
		{"500", []string{user(";; fail 500 1 ;; say up")}},
		{"up", []string{user(";; fail 500 1 ;; say up")}},
		{"400", []string{user(";; sing a")}},
		{"400", []string{user(";; fail 200")}},
	} {
		if got := consult(t.Context(), server, c.input...); got != c.want {
			t.Errorf("%s: got %q, want %q", c.input, got, c.want)
		}
	}
}

func TestKeys(t *testing.T) {
	server := start(t)
	for key, want := range map[string]string{"key": "OK.", "other": "401"} {
		server.RequireKey(key)
		if got := consult(t.Context(), server, user("Hello")); got != want {
			t.Errorf("requiring %s: got %s", key, got)
		}
	}
}

func TestHolds(t *testing.T) {
	server := start(t)
	answers := make(chan string)
	for range 2 {
		go func() { answers <- consult(t.Context(), server, user("Wait ;; hold gate ;; say on")) }()
	}
	if err := server.AwaitHold(t.Context(), "gate", 2); err != nil {
		t.Fatal(err)
	}
	if request, err := server.AwaitRequest(t.Context(), "Wait"); err != nil || request.Key != "key" || request.Model != "m" {
		t.Errorf("got %+v, %v", request, err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if server.AwaitHold(ended, "gate", 3) == nil {
		t.Error("a third hold was reached")
	}
	server.Release("gate")
	for range 2 {
		if got := <-answers; got != "Holding gate released|on" {
			t.Errorf("got %q", got)
		}
	}
}
