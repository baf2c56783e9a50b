package codex

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// What Codex may ask of its client.
const (
	commandApproval = "item/commandExecution/requestApproval"
	patchApproval   = "item/fileChange/requestApproval"
	userInput       = "item/tool/requestUserInput"
	elicitation     = "mcpServer/elicitation/request"

	noAnswer = "The user declined to answer. Go on with your own judgement."
)

// requests are those of a turn that wait for a person, by Codex's ID.
type requests struct {
	open    map[string]context.CancelFunc
	waiting sync.WaitGroup
}

func (r *requests) withdraw(id string) {
	if cancel, ok := r.open[id]; ok {
		cancel()
		delete(r.open, id)
	}
}

func (r *requests) withdrawAll() {
	for id := range r.open {
		r.withdraw(id)
	}
	r.waiting.Wait()
}

// consider puts a request to a person, or declines it when there is nothing that they could rightly allow.
func (t *turn) consider(e event) {
	report, approval := t.items.report, t.approvalOf(e)
	switch {
	case e.method == userInput:
		t.await(e, func(ctx context.Context) verdict { return answerNow(ctx, report, e.body.Get("questions").Array()) })
	case approval.Text != "" && !t.launch.ReadOnly:
		t.await(e, func(ctx context.Context) verdict {
			if report.Ask(ctx, approval).Given {
				return verdict{Decision: "accept"} // this once; Codex remembers nothing
			}
			return *decline(e).Result
		})
	default:
		t.server.child.Send(decline(e))
	}
}

func (t *turn) await(e event, ask func(context.Context) verdict) {
	if t.requests.open == nil {
		t.requests.open = map[string]context.CancelFunc{}
	}
	ctx, cancel := context.WithCancel(t.ctx)
	t.requests.withdraw(string(e.request))
	t.requests.open[string(e.request)] = cancel
	t.requests.waiting.Go(func() {
		// An interrupt settles the request. An answer would set the model going again first.
		if result := ask(ctx); t.ctx.Err() == nil {
			t.server.child.Send(response{ID: e.request, Result: &result})
		}
	})
}

// approvalOf has no text unless the event asks leave for something that can be shown in full.
func (t *turn) approvalOf(e event) op.Request {
	request := op.Request{Reason: e.body.Get("reason").Str, LeavesSandbox: true}
	switch e.method {
	case patchApproval:
		request.Text = t.items.patch(e.body.Get("itemId").Str)
	case commandApproval:
		request.Text = withoutShell(e.body.Get("command").Str)
		if folder := e.body.Get("cwd").Str; request.Text != "" && folder != "" && folder != t.launch.Worktree {
			request.Text = fmt.Sprintf("# in %q\n%s", folder, request.Text)
		}
	}
	return request
}

func decline(e event) response {
	switch e.method {
	case commandApproval, patchApproval:
		return response{ID: e.request, Result: &verdict{Decision: "decline"}}
	case elicitation:
		return response{ID: e.request, Result: &verdict{Action: "decline"}}
	case userInput:
		return response{ID: e.request, Result: &verdict{Answers: map[string]answers{}}}
	}
	const methodNotFound = -32601
	return response{ID: e.request, Error: &rpcError{methodNotFound, "Maia declines this request"}}
}

// answerNow answers the questions that Codex waits for.
func answerNow(ctx context.Context, report executor.Reporter, questions []gjson.Result) verdict {
	result := verdict{Answers: map[string]answers{}}
	for _, question := range questions {
		request := op.Request{Question: true, Text: question.Get("question").Str, Options: texts(question.Get("options.#.label"))}
		result.Answers[question.Get("id").Str] = answers{[]string{answerTo(ctx, report, request)}}
	}
	return result
}

// answerAsPrompt returns the prompt that answers the questions which Codex ended its turn with.
func answerAsPrompt(ctx context.Context, report executor.Reporter, questions []op.Request) string {
	var replies []string
	for _, question := range questions {
		replies = append(replies, fmt.Sprintf("You asked: %s\nAnswer: %s", question.Text, answerTo(ctx, report, question)))
	}
	return strings.Join(replies, paragraphBreak)
}

func answerTo(ctx context.Context, report executor.Reporter, question op.Request) string {
	if ctx.Err() == nil {
		if answer := report.Ask(ctx, question); answer.Given {
			return answer.Text
		}
	}
	return noAnswer
}
