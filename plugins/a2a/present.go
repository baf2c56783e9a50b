package a2a

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

const (
	textType, jsonType, diffType = "text/plain", "application/json", "text/x-diff"
	// maxDiffBytes is where a diff stops being read. Its last page may go beyond.
	maxDiffBytes = 1 << 20
)

// TaskInfo implements a2a.TaskInfoProvider.
func (t task) TaskInfo() a2a.TaskInfo {
	return a2a.TaskInfo{TaskID: a2a.TaskID(t.ID), ContextID: labelOf(t.Session, contextLabel)}
}

// state gives a failure in words of its own, since the Node's are for the operator.
func (t task) state() (_ a2a.TaskState, text string) {
	switch {
	case t.question != nil:
		text = t.question.Text
		for i, option := range t.question.Options {
			text += fmt.Sprintf("\n%d. %s", i+1, option)
		}
		return a2a.TaskStateInputRequired, text
	case t.end == nil && t.Attention == op.NeedsApproval:
		return a2a.TaskStateWorking, "The agent waits for its operator's approval."
	case t.end == nil && (t.Turn == nil || t.Turn.Number == 1 && t.Turn.StartedAt.IsZero()):
		return a2a.TaskStateSubmitted, ""
	case t.end == nil:
		return a2a.TaskStateWorking, ""
	}
	switch t.end.outcome {
	case completed:
		return a2a.TaskStateCompleted, ""
	case cancelled:
		return a2a.TaskStateCanceled, ""
	case budgetSpent:
		return a2a.TaskStateFailed, "The task ran out of budget. Send a smaller one."
	case checkFailed:
		return a2a.TaskStateFailed, "The work did not pass its check."
	case outcomeUnknown:
		return a2a.TaskStateFailed, "The agent was lost midway, and part of the work may be done."
	}
	return a2a.TaskStateFailed, "The agent failed. Its operator can find the cause by the task's ID."
}

func (t task) changedAt() time.Time {
	if t.end != nil {
		return t.end.at
	}
	return t.UpdatedAt
}

func (t task) status() a2a.TaskStatus {
	state, text := t.state()
	status := a2a.TaskStatus{State: state, Timestamp: new(t.changedAt())}
	if text != "" {
		status.Message = a2a.NewMessageForTask(a2a.MessageRoleAgent, t, a2a.NewTextPart(text))
		status.Message.ID = t.statusID()
	}
	return status
}

// statusID changes exactly when there is news for the peer.
func (t task) statusID() string {
	if t.question != nil {
		return t.question.ID
	}
	state, text := t.state()
	return digest(t.ID, string(state), text)
}

// brief is the task without its artifacts.
func (t task) brief() *a2a.Task {
	info := t.TaskInfo()
	return &a2a.Task{ID: info.TaskID, ContextID: info.ContextID, Status: t.status()}
}

func (t task) whole(ctx context.Context) (whole *a2a.Task, err error) {
	whole = t.brief()
	whole.Artifacts, err = t.artifacts(ctx)
	return whole, err
}

// artifacts are the reply and the diff as the task's last turn left them.
func (t task) artifacts(ctx context.Context) (artifacts []*a2a.Artifact, _ error) {
	if t.end == nil || t.end.turn == 0 {
		return nil, nil
	}
	number := strconv.FormatInt(t.end.turn, 10)
	then, err := extension.Call(ctx, op.SessionWait, op.SessionWaitInput{SessionRef: ref(t.ID), Turn: number}) // at once, since it has ended
	if err != nil {
		return nil, err
	}
	if then.Turn.Reply != "" {
		artifacts = append(artifacts, artifact("reply", textType, then.Turn.Reply))
	}
	diff, err := readDiff(ctx, t.ID, number)
	if diff != nil {
		artifacts = append(artifacts, diff)
	}
	return artifacts, err
}

// readDiff returns nil when nothing changed, or when the turn has no snapshot.
func readDiff(ctx context.Context, session, turn string) (*a2a.Artifact, error) {
	var patch strings.Builder
	for in := (op.SessionChangesInput{SessionRef: ref(session), AsOf: turn}); ; {
		page, err := extension.Call(ctx, op.SessionChanges, in)
		if op.Is(err, op.NotFound) || op.Is(err, op.Conflict) || err == nil && page.Patch == "" {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		patch.WriteString(page.Patch)
		if in.Offset = page.Next; page.Next == 0 || patch.Len() >= maxDiffBytes {
			diff := artifact("diff", diffType, patch.String())
			diff.Description = page.Summary
			diff.SetMeta("truncated", page.Next != 0)
			return diff, nil
		}
	}
}

func artifact(name, mediaType, text string) *a2a.Artifact {
	return &a2a.Artifact{ID: a2a.ArtifactID(name), Name: name, Parts: a2a.ContentParts{{Content: a2a.Text(text), MediaType: mediaType}}}
}
