// Package command runs any program as an agent: once per turn, with the prompt on its standard input.
package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// instructionsVariable names the file with the instructions, which leaves standard input to the prompt.
const instructionsVariable = "MAIA_INSTRUCTIONS"

type command struct{}

// New returns the executor for plain commands.
func New() executor.Executor { return command{} }

// Manifest implements executor.Executor.
func (command) Manifest() executor.Manifest {
	return executor.Manifest{Name: "command", Title: "A command", AgentInConnection: true}
}

// Open implements executor.Executor.
func (command) Open(_ context.Context, launch executor.Launch) (executor.Conversation, error) {
	box, err := boxed.Open(launch)
	if err != nil {
		return nil, err
	}
	how, misfit := box.FromConnection()
	instructions, err := box.WriteInstructions()
	if err := cmp.Or(misfit, err); err != nil {
		box.Close()
		return nil, err
	}
	how.Variables = append(how.Variables, instructionsVariable+"="+instructions)
	return &conversation{box: box, how: how, closed: make(chan struct{})}, nil
}

type conversation struct {
	box    *boxed.Box
	how    boxed.Invocation
	closed chan struct{}
}

func (c *conversation) Done() <-chan struct{} { return c.closed }

func (c *conversation) Close() error {
	close(c.closed)
	return c.box.Close()
}

func (c *conversation) Run(ctx context.Context, turn executor.Turn, report executor.Reporter) error {
	ctx, release := c.box.Gateway.Guard(ctx)
	defer release()
	output := &message{prose: boxed.Prose{Report: report, Turn: turn.ID}}
	defer output.end()
	cmd := c.box.Command(ctx, c.how)
	cmd.Stdin, cmd.Stdout = strings.NewReader(turn.Prompt), output
	quotation, err := agentio.RunPlain(cmd)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	failure := op.Failure{Reason: op.ModelError, Hint: "check the Connection's command with `maia connection list`, then send the prompt again"}
	if trouble := c.box.Gateway.Trouble(); trouble != nil {
		failure = *trouble
		failure.Message += "; "
	} else if strings.HasPrefix(quotation, ": bwrap:") {
		failure.Reason, failure.Hint = op.SandboxFailed, "run `maia doctor`"
	}
	failure.Message += fmt.Sprintf("the command failed (%v)%s", err, quotation)
	return &failure
}

// message streams standard output. It holds back the start of a character until the rest has come.
type message struct {
	prose boxed.Prose
	held  string
}

func (m *message) Write(p []byte) (int, error) {
	text := m.held + string(p)
	whole := len(text)
	for start := max(0, whole-utf8.UTFMax+1); start < whole; start++ {
		if !utf8.FullRuneInString(text[start:]) {
			whole = start
		}
	}
	m.prose.Add(op.MessageItem, text[:whole])
	m.held = text[whole:]
	return len(p), nil
}

func (m *message) end() {
	m.prose.Add(op.MessageItem, m.held)
	m.prose.End()
}
