package a2a

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// accept acts on a message once, however often it is sent, and returns its task.
func (l *line) accept(ctx context.Context, request *a2a.SendMessageRequest) (task, error) {
	m, err := readMessage(request)
	if err != nil {
		return task{}, err
	}
	if m.task != "" {
		return l.answer(ctx, m)
	}
	return l.start(ctx, m)
}

func (l *line) start(ctx context.Context, m message) (task, error) {
	l.starting.Lock()
	defer l.starting.Unlock()
	if err := cmp.Or(ctx.Err(), l.enrolled.Err()); err != nil {
		return task{}, err
	}
	ctx = context.WithoutCancel(ctx) // a peer that hung up could otherwise have a task commit after the lock is free
	identity := digest(l.ID, m.id)
	if earlier, err := l.tasks(ctx, label(messageLabel, identity)); err != nil {
		return task{}, err
	} else if len(earlier) > 0 {
		return earlier[0], nil
	}
	agent, err := l.chooseAgent(ctx, m.agent)
	if err != nil {
		return task{}, err
	}
	use, err := l.use(ctx)
	if err := cmp.Or(err, l.admits(use)); err != nil {
		return task{}, err
	}
	created, err := extension.Call(extension.WithCommandID(ctx, "start-"+identity), op.SessionCreate, op.SessionCreateInput{
		Project: l.Project, Agent: agent, Title: l.Name + " task " + identity[:8], Prompt: m.prompt(l.Name),
		MaxTokens: l.TaskTokens,
		Label: []string{
			label(peerLabel, l.ID), label(openLabel, l.ID), label(messageLabel, identity), label(contextLabel, cmp.Or(m.context, identity[:32])),
		},
	})
	if err != nil {
		return task{}, err
	}
	return l.task(ctx, created.ID)
}

func (p Peer) chooseAgent(ctx context.Context, wanted string) (string, error) {
	i := slices.IndexFunc(p.Agents, func(name string) bool { return wanted == "" || strings.EqualFold(name, wanted) })
	if i < 0 {
		return "", refuse(a2a.ErrInvalidParams, "metadata.%s is one of: %s", agentKey, strings.Join(p.Agents, ", "))
	}
	agent, err := usableAgent(ctx, p.Agents[i]) // it may have been revised since the enrolment
	return agent.Name, err
}

// answer leaves it to the Node's receipts to know a repeat. With no question it names a request that does not exist,
// which is a conflict when the command ID has been used, and not found when it has not.
func (p Peer) answer(ctx context.Context, m message) (task, error) {
	t, err := p.task(ctx, m.task)
	if err != nil {
		return t, err
	}
	if m.context != "" && m.context != t.TaskInfo().ContextID {
		return t, refuse(a2a.ErrInvalidParams, "the contextId is not that of the task; leave it out")
	}
	if len(m.text) > op.MaxAskBytes {
		return t, refuse(a2a.ErrInvalidParams, "an answer has at most 64 KiB; send less")
	}
	command := "answer-" + digest(t.ID, m.id)
	question := cmp.Or(t.question, &op.Approval{ID: command})
	_, err = extension.Call(extension.WithCommandID(ctx, command), op.ApprovalAnswer, op.ApprovalAnswerInput{
		Approval: question.ID, Answer: m.text,
	})
	switch {
	case op.Is(err, op.NotFound):
		return t, refuse(a2a.ErrUnsupportedOperation, "the task waits for no answer; for more work, send a message with no taskId")
	case err != nil && !op.Is(err, op.Conflict):
		return t, err
	}
	return reread(ctx, t.ID)
}
