package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// ActionKind is something that a person can do from a surface. Each is one command of the CLI.
type ActionKind string

// The kinds, with what their Target is.
const (
	Start         ActionKind = "start" // a Project's name
	Send          ActionKind = "send"  // a Session
	Interrupt     ActionKind = "interrupt"
	Stop          ActionKind = "stop"
	Resume        ActionKind = "resume"
	Review        ActionKind = "review"
	Merge         ActionKind = "merge"
	Archive       ActionKind = "archive"
	Approve       ActionKind = "approve" // a request
	Deny          ActionKind = "deny"
	Answer        ActionKind = "answer"
	AnswerStep    ActionKind = "answer_step" // a Run
	RefuseStep    ActionKind = "refuse_step"
	RunRoutine    ActionKind = "run_routine" // a Routine's ID
	PauseRoutine  ActionKind = "pause_routine"
	ResumeRoutine ActionKind = "resume_routine"
)

// Action is one, with all that it needs.
type Action struct {
	Kind   ActionKind `json:"kind"`
	Target string     `json:"target"`
	// Text is the prompt or the answer.
	Text string `json:"text,omitzero"`
	// Digest is that of the request which the person saw, and Task names a step.
	Digest string `json:"digest,omitzero"`
	Task   string `json:"task,omitzero"`
	// These three are for Start.
	Connection string `json:"connection,omitzero"`
	Agent      string `json:"agent,omitzero"`
	Check      string `json:"check,omitzero"`
	// ID makes a second try harmless. Confirmation comes from Preview.
	ID           string `json:"id,omitzero"`
	Confirmation string `json:"confirmation,omitzero"`
}

// Done is what came of an Action.
type Done struct {
	Said    string `json:"said"`
	Command string `json:"command"`
	// Session is the one that Start made.
	Session string `json:"session,omitzero"`
}

// plan is an Action as an operation's call, and as a command line.
type plan struct {
	spec      *op.Spec
	arguments []string
	preview   func(context.Context, *client.Client) (op.Preview, error)
	do        func(context.Context, *client.Client, ...client.Option) (Done, error)
}

func planOf[In, Out any](o op.Op[In, Out], in In, outcome func(Out) (Done, error), arguments ...string) plan {
	return plan{
		spec: o.Spec, arguments: arguments,
		preview: func(ctx context.Context, node *client.Client) (op.Preview, error) {
			return node.Preview(ctx, o, in)
		},
		do: func(ctx context.Context, node *client.Client, options ...client.Option) (Done, error) {
			out, err := node.Call(ctx, o, in, options...)
			if err != nil {
				return Done{}, err
			}
			return outcome(out)
		},
	}
}

func says[Out any](words string) func(Out) (Done, error) {
	return func(Out) (Done, error) { return Done{Said: words}, nil }
}

func (a Action) plan(shell op.Surroundings) (plan, error) {
	short, session := op.ShortID(a.Target), op.SessionTarget{Session: a.Target}
	request, routine := op.ApprovalRef{Approval: a.Target, Digest: a.Digest}, op.RoutineRef{Routine: a.Target}
	step, text := op.LedgerAnswerInput{Run: a.Target, Task: a.Task, Answer: a.Text}, cmp.Or(a.Text, "TEXT")
	switch a.Kind {
	case Start:
		return a.planStart(shell), nil
	case Send:
		return planOf(op.SessionSend, op.SessionSendInput{SessionTarget: session, Prompt: a.Text}, says[op.Accepted]("Sent."), short, "--", text), nil
	case Interrupt:
		return planOf(op.SessionInterrupt, op.TurnRef{SessionTarget: session}, says[op.Accepted]("Interrupting the turn."), short), nil
	case Stop:
		return planOf(op.SessionStop, session, says[op.Accepted]("Stopped."), short), nil
	case Resume:
		arguments := []string{short}
		if a.Text != "" {
			arguments = append(arguments, "--", a.Text)
		}
		return planOf(op.SessionResume, op.SessionResumeInput{SessionTarget: session, Prompt: a.Text}, says[op.Accepted]("Resumed."), arguments...), nil
	case Review:
		return planOf(op.SessionReview, session, says[op.Accepted]("Marked as seen."), short), nil
	case Merge:
		return planOf(op.SessionMerge, op.SessionMergeInput{SessionTarget: session, Surroundings: shell}, merged, short), nil
	case Archive:
		return planOf(op.SessionArchive, op.SessionArchiveInput{SessionTarget: session, Surroundings: shell}, says[op.Kept]("Archived."), short), nil
	case Approve:
		return planOf(op.ApprovalApprove, request, says[op.Decided]("Approved."), short), nil
	case Deny:
		return planOf(op.ApprovalDeny, request, says[op.Decided]("Denied."), short), nil
	case Answer:
		return planOf(op.ApprovalAnswer, op.ApprovalAnswerInput{ApprovalRef: request, Answer: a.Text}, says[op.Decided]("Answered."), short, "--", text), nil
	case AnswerStep:
		return planOf(op.LedgerAnswer, step, says[op.RunRef]("Answered."), short, "--task", a.Task, "--", text), nil
	case RefuseStep:
		step.Refuse = true
		return planOf(op.LedgerAnswer, step, says[op.RunRef]("Refused."), short, "--task", a.Task, "--refuse"), nil
	case RunRoutine:
		return planOf(op.RoutineRun, routine, says[op.Fire]("Fired."), a.Target), nil
	case PauseRoutine:
		return planOf(op.RoutinePause, routine, says[op.RoutineSummary]("Paused."), a.Target), nil
	case ResumeRoutine:
		return planOf(op.RoutineResume, routine, says[op.RoutineSummary]("Resumed."), a.Target), nil
	}
	return plan{}, op.Errorf(op.Invalid, "there is no action %.40q", a.Kind).Next("load the page again")
}

func (a Action) planStart(shell op.Surroundings) plan {
	arguments := []string{"--project", a.Target}
	for _, flag := range [][2]string{{"--agent", a.Agent}, {"--connection", a.Connection}, {"--check", a.Check}} {
		if flag[1] != "" {
			arguments = append(arguments, flag[:]...)
		}
	}
	in := op.SessionCreateInput{Project: a.Target, Prompt: a.Text, Agent: a.Agent, Connection: a.Connection, Check: a.Check, Surroundings: shell}
	return planOf(op.SessionCreate, in, func(created op.Created) (Done, error) {
		return Done{Said: "Started on " + created.Branch + ".", Session: created.ID}, nil
	}, append(arguments, "--", cmp.Or(a.Text, "PROMPT"))...)
}

func merged(m op.Merged) (Done, error) {
	switch {
	case m.Queued != nil:
		return Done{Said: "It is in the merge queue of " + m.Into + "."}, nil
	case !m.Landed:
		return Done{}, m.Blocked()
	}
	return Done{Said: fmt.Sprintf("Merged into %s as %.8s.", m.Into, m.Commit)}, nil
}

// Command is the command line that does the same.
func (a Action) Command() string {
	p, err := a.plan(op.Surroundings{})
	if err != nil {
		return ""
	}
	words := []string{"maia", strings.ReplaceAll(p.spec.Name, ".", " ")}
	for _, argument := range p.arguments {
		words = append(words, op.Quote(argument))
	}
	return strings.Join(words, " ")
}

// Consequential reports whether a person must see a Preview first.
func (a Action) Consequential() bool {
	p, err := a.plan(op.Surroundings{})
	return err == nil && p.spec.Risk == op.Consequential
}

// prepare returns an Action's call, and the Node to make it to.
func (f Fleet) prepare(ctx context.Context, a Action) (plan, *client.Client, error) {
	f, a, err := f.place(ctx, a)
	if err != nil {
		return plan{}, nil, err
	}
	p, unknown := a.plan(f.Shell)
	node, err := f.Client()
	return p, node, cmp.Or(unknown, err)
}

// Preview says what a consequential Action would do, and has the confirmation for it.
func (f Fleet) Preview(ctx context.Context, a Action) (op.Preview, error) {
	p, node, err := f.prepare(ctx, a)
	if err != nil {
		return op.Preview{}, err
	}
	return p.preview(ctx, node)
}

// Do carries an Action out. An approval of a request with a Digest needs no Preview, since the request is all that it shows.
func (f Fleet) Do(ctx context.Context, a Action) (Done, error) {
	p, node, err := f.prepare(ctx, a)
	if err == nil && a.Kind == Approve && a.Digest != "" && a.Confirmation == "" {
		var preview op.Preview
		preview, err = p.preview(ctx, node)
		a.Confirmation = preview.Confirmation
	}
	if err != nil {
		return Done{}, err
	}
	done, err := p.do(ctx, node, client.WithCommandID(cmp.Or(a.ID, client.NewCommandID())), client.WithConfirmation(a.Confirmation))
	done.Command = a.Command()
	return done, err
}
