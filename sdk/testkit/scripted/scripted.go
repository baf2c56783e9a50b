// Package scripted is an executor with no agent behind it, for testing a Node. Its script is the prompt:
//
//	Any prose ;; say Hello ;; run echo hi > a.txt ;; stall
//
// The steps:
//
//	say TEXT       a message, streamed word by word
//	stream N EVERY N deltas, one per EVERY (as in 5ms), each holding the Unix nanoseconds at which it was sent
//	run COMMAND    a shell command in the worktree. It runs in the cell, with no sandbox around it
//	confined CMD   a shell command in the sdk's sandbox
//	ask TEXT|A|B   asks a question with options, and says the answer. A parked turn says its new prompt instead
//	escalate TEXT  asks for an approval, and says "allowed" or "refused"
//	steered        waits for a steer, and says it
//	launch         says the instructions and the images that it was given
//	model SCRIPT   sends one step to the Connection's gateway, a model.Server, and waits for the whole answer
//	call OP JSON   calls the Node with the Session's credential, and says the result or the error
//	tools ADDRESS  serves the Session's tools over MCP to whoever listens there, until that hangs up
//	echo           sends this same step back to the Session whose message woke it
//	later COMMAND  keeps a shell command, which every later prompt with no steps runs
//	use TOKENS     reports a model call of that many tokens
//	stall          waits for an interrupt
//	deaf STEP      another step, which an interrupt does not end
//	fail REASON    fails the turn with that op.Reason
//	print TEXT     prints a line on the plugin's standard error, with the gateway's key for each KEY
//	crash          exits the process
package scripted

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/tools"
)

// log is the process's own standard error, which go-plugin replaces in package os.
var log = os.Stderr

// Executor implements executor.Executor.
type Executor struct{}

// Manifest implements executor.Executor.
func (Executor) Manifest() executor.Manifest {
	return executor.Manifest{Name: "scripted", Title: "Scripted", Capabilities: []op.Capability{
		op.CanResume, op.CanSteer, op.CanAsk, op.CanEscalate, op.CanSeeImages, op.CanRunUnconfined,
	}}
}

// Open implements executor.Executor.
func (Executor) Open(_ context.Context, launch executor.Launch) (executor.Conversation, error) {
	return &conversation{launch}, nil
}

type conversation struct{ executor.Launch }

func (*conversation) Done() <-chan struct{} { return nil }
func (*conversation) Close() error          { return nil }

func (c *conversation) Run(ctx context.Context, turn executor.Turn, report executor.Reporter) error {
	steps := strings.Split(turn.Prompt, ";;")[1:]
	if len(steps) == 0 && c.Thread != "" {
		steps = []string{"run " + c.Thread}
	} else if len(steps) == 0 {
		say(report, "Heard: "+turn.Prompt)
	}
	for _, step := range steps {
		verb, rest, _ := strings.Cut(strings.TrimSpace(step), " ")
		if err := cmp.Or(c.perform(ctx, turn, verb, rest, report), ctx.Err()); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	return nil
}

func (c *conversation) perform(ctx context.Context, turn executor.Turn, verb, rest string, report executor.Reporter) error {
	switch verb {
	case "say":
		say(report, rest)
	case "stream":
		return stream(ctx, rest, report)
	case "run":
		shell := exec.CommandContext(ctx, "/bin/sh", "-c", rest)
		shell.Dir, shell.Env, shell.WaitDelay = c.Worktree, c.Env, time.Second
		run(shell, rest, report)
	case "confined":
		return c.runConfined(ctx, rest, report)
	case "ask":
		parts := strings.Split(rest, "|")
		if answer := report.Ask(ctx, op.Request{Question: true, Text: parts[0], Options: parts[1:]}); ctx.Err() == nil {
			say(report, cmp.Or(answer.Text, "declined"))
		}
	case "escalate":
		if report.Ask(ctx, op.Request{Text: rest, LeavesSandbox: true}).Given {
			say(report, "allowed")
		} else {
			say(report, "refused")
		}
	case "steered":
		select {
		case steer := <-turn.Steering:
			report.Steered(steer.ID)
			say(report, steer.Text)
		case <-ctx.Done():
		}
	case "launch":
		say(report, fmt.Sprintf("%s\nimages: %v\ntoken: %t", c.Instructions, turn.Images, c.Token != ""))
	case "model":
		return c.askModel(ctx, rest)
	case "call":
		say(report, c.call(ctx, rest))
	case "tools":
		return c.serveTools(rest)
	case "echo":
		sender := regexp.MustCompile(`from (session_\w+)`).FindStringSubmatch(turn.Prompt)
		say(report, c.call(ctx, fmt.Sprintf(`message.send {"session":%q,"text":";; echo"}`, sender[1])))
	case "later":
		c.Thread = rest
		report.Thread(rest)
	case "use":
		tokens, err := strconv.ParseInt(rest, 10, 64)
		report.Item(op.Item{ID: rand.Text(), Kind: op.UsageItem, Usage: &op.Usage{InputTokens: tokens, ModelCalls: 1}})
		return err
	case "stall":
		<-ctx.Done()
	case "deaf":
		verb, rest, _ = strings.Cut(rest, " ")
		return c.perform(context.WithoutCancel(ctx), turn, verb, rest, report)
	case "fail":
		return &op.Failure{Reason: op.Reason(rest), Message: "the script failed the turn"}
	case "print":
		fmt.Fprintln(log, strings.ReplaceAll(rest, "KEY", cmp.Or(c.Gateway, &executor.Gateway{}).Key))
	case "crash":
		fmt.Fprintln(log, "the script crashed the executor")
		os.Exit(1)
	default:
		return fmt.Errorf("the script has an unknown step %q", verb)
	}
	return nil
}

func say(report executor.Reporter, text string) {
	id := rand.Text()
	for word := range strings.SplitAfterSeq(text, " ") {
		report.Delta(op.Delta{Item: id, Kind: op.MessageItem, Text: word})
	}
	report.Item(op.Item{ID: id, Kind: op.MessageItem, Text: text})
}

func stream(ctx context.Context, arguments string, report executor.Reporter) error {
	countText, everyText, _ := strings.Cut(arguments, " ")
	count, countErr := strconv.Atoi(countText)
	every, everyErr := time.ParseDuration(everyText)
	if err := cmp.Or(countErr, everyErr); err != nil {
		return err
	}
	id := rand.Text()
	for i := 0; i < count && ctx.Err() == nil; i++ {
		time.Sleep(every)
		report.Delta(op.Delta{Item: id, Kind: op.MessageItem, Text: strconv.FormatInt(time.Now().UnixNano(), 10) + " "})
	}
	report.Item(op.Item{ID: id, Kind: op.MessageItem, Text: "streamed"})
	return nil
}

func (c *conversation) runConfined(ctx context.Context, command string, report executor.Reporter) error {
	box, err := c.Sandbox(false)
	if err != nil {
		return err
	}
	run(box.Command(ctx, "/bin/sh", "-c", command), command, report)
	return box.Close()
}

func run(shell *exec.Cmd, command string, report executor.Reporter) {
	item := op.Item{ID: rand.Text(), Kind: op.CommandItem, Command: command}
	report.Began(item)
	output, err := shell.CombinedOutput()
	item.Text, item.ExitCode, item.Failed = string(output), new(shell.ProcessState.ExitCode()), err != nil
	report.Item(item)
}

func (c *conversation) askModel(ctx context.Context, step string) error {
	if c.Gateway == nil {
		return errors.New("the model step needs a Connection with a gateway")
	}
	body := `{"input":[{"role":"user","content":` + strconv.Quote(";; "+step) + `}]}`
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Gateway.URL+"/v1/responses", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.Gateway.Key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func (c *conversation) call(ctx context.Context, arguments string) string {
	name, input, _ := strings.Cut(arguments, " ")
	node := client.New(c.Socket, c.Token)
	defer node.Close()
	var result op.JSON
	var err error
	if spec := cmp.Or(op.Named(name), &op.Spec{Name: name}); spec.Kind != op.Stream {
		result, err = node.Call(ctx, client.Untyped(spec), op.JSON(input))
	} else {
		for result, err = range node.Stream(ctx, client.Untyped(spec), op.JSON(input)) { // the last record is its result
		}
	}
	if err != nil {
		return string(op.AsError(err).Code) + ": " + err.Error()
	}
	return string(result)
}

func (c *conversation) serveTools(address string) error {
	own := tools.Open(new(c.Launch))
	if own == nil {
		return errors.New("the tools step needs a credential")
	}
	agent, err := net.Dial("tcp", address)
	if err == nil {
		own.Serve(agent, agent)
	}
	return err
}
