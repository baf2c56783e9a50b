package claude

import (
	"context"
	"encoding/json/jsontext"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// answer replies to one of Claude Code's control requests. Whatever needs a person waits in a goroutine of its own.
func (t *turn) answer(id string, request gjson.Result) {
	switch request.Get("subtype").Str {
	case "hook_callback":
		t.reply(id, t.screen(request.Get("input.tool_name").Str, request.Get("input.tool_input")))
	case "can_use_tool":
		tool, input := request.Get("tool_name").Str, request.Get("input")
		if tool != questionTool && !t.launch.HostAuthority && !leavesSandbox(tool, input) {
			t.reply(id, t.permit(tool, request))
			return
		}
		waiting, withdraw := context.WithCancel(t.ctx)
		t.asking[id] = withdraw
		go func() {
			if verdict := t.consult(waiting, tool, input); waiting.Err() == nil {
				t.reply(id, verdict)
			}
		}()
	default:
		t.refuse(id)
	}
}

// leavesSandbox takes anything but a plain false for true, since Claude Code also takes the word in quotes.
func leavesSandbox(tool string, input gjson.Result) bool {
	flag := input.Get("dangerouslyDisableSandbox")
	return tool == bashTool && flag.Exists() && flag.Type != gjson.False
}

// screen sees every call first.
//
// It never allows a file tool, since a link could change between this check and the use. Claude Code then applies
// the same folders as rules, and holds the tool to the file that it resolved for them.
func (t *turn) screen(tool string, input gjson.Result) verdict {
	err := t.process.guard.check(tool, input)
	switch {
	case err != nil:
		return decide("deny", err.Error())
	case leavesSandbox(tool, input) && t.launch.ReadOnly:
		return decide("deny", "a read-only Session runs nothing outside its sandbox")
	case leavesSandbox(tool, input):
		return decide("ask", "")
	case tool == bashTool:
		return decide("allow", "")
	}
	return verdict{}
}

// permit settles what Claude Code would ask a person about, though it stays within the Session's bounds.
func (t *turn) permit(tool string, request gjson.Result) verdict {
	if err := t.process.guard.check(tool, request.Get("input")); err != nil {
		return deny(err.Error())
	}
	// The rules allow every granted path, so Claude Code saw another than the guard does, or else a name such as .vscode.
	sensitiveName := request.Get("decision_reason_type").Str == "safetyCheck" && !request.Get("blocked_path").Exists()
	if need, _ := fileAccess(tool); need == system || need == writable && !sensitiveName {
		return deny("the path could not be confirmed to be within this Session's reach")
	}
	return allow()
}

func (t *turn) consult(ctx context.Context, tool string, input gjson.Result) verdict {
	if tool == questionTool {
		return askQuestions(ctx, t.report, input.Get("questions"))
	}
	request := op.Request{Text: tool + " " + input.Raw, LeavesSandbox: !t.launch.HostAuthority}
	if tool == bashTool {
		request.Text, request.Reason = input.Get("command").Str, input.Get("description").Str
	}
	if t.launch.ReadOnly || !t.report.Ask(ctx, request).Given {
		return deny("The request was denied. Do not try to do the same in another way.")
	}
	return allow()
}

func askQuestions(ctx context.Context, report executor.Reporter, questions gjson.Result) verdict {
	answers := map[string]string{}
	for _, question := range questions.Array() {
		text := question.Get("question").Str
		request := op.Request{Question: true, Text: text}
		var notes []string
		for _, option := range question.Get("options").Array() {
			label, meaning := option.Get("label").Str, option.Get("description").Str
			request.Options = append(request.Options, label)
			if meaning != "" && meaning != label {
				notes = append(notes, label+": "+meaning)
			}
		}
		request.Reason = strings.Join(notes, "\n")
		if answer := report.Ask(ctx, request); answer.Given {
			answers[text] = answer.Text
		}
		if ctx.Err() != nil {
			break
		}
	}
	if len(answers) == 0 {
		return deny("The user declined to answer. Use your own judgement.")
	}
	return verdict{Behavior: "allow", Answered: &answered{Questions: jsontext.Value(questions.Raw), Answers: answers}}
}
