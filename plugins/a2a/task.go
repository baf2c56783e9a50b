package a2a

import (
	"cmp"
	"context"
	"slices"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// task is a peer's Session at one moment.
type task struct {
	op.Session
	// end is nil while the task is open.
	end *ending
	// question is the oldest that waits, if any does.
	question *op.Approval
}

// taskOf reads where a task stands, and makes its end final when it is the first to see it.
func taskOf(ctx context.Context, session op.Session) (task, error) {
	t := task{Session: session, end: parseEnding(labelOf(session, endLabel))}
	if t.end != nil && labelOf(session, openLabel) != "" {
		return t.closed(ctx)
	}
	if t.end != nil || session.Turn == nil {
		return t, nil
	}
	if session.Attention == op.NeedsAnswer {
		return t.withQuestion(ctx)
	}
	members, err := family(ctx, session)
	if err != nil || atWork(session) || session.State == op.Idle && slices.ContainsFunc(members, atWork) {
		return t, err
	}
	return t.ended(ctx)
}

func reread(ctx context.Context, id string) (task, error) {
	session, err := extension.Call(ctx, op.SessionShow, ref(id))
	if err != nil {
		return task{}, err
	}
	return taskOf(ctx, session)
}

func (t task) withQuestion(ctx context.Context) (task, error) {
	for in := (op.ApprovalListInput{Session: t.ID}); ; {
		page, err := extension.Call(ctx, op.ApprovalList, in)
		if i := slices.IndexFunc(page.Items, func(a op.Approval) bool { return a.Question && a.State == op.Waiting }); i >= 0 {
			t.question = &page.Items[i]
		}
		if err != nil || t.question != nil || page.Next == nil {
			return t, err
		}
		in.Cursor = *page.Next
	}
}

// ended writes the ending under the Session's revision, so it is refused if the Session has moved on since it was read.
func (t task) ended(ctx context.Context) (task, error) {
	end := ending{outcome: outcomeOf(t.Session), at: t.UpdatedAt}
	if t.Turn.State.Ended() && !t.Turn.StartedAt.IsZero() {
		end.turn = t.Turn.Number
	}
	_, err := extension.Call(extension.WithCommandID(ctx, "end-"+t.ID), op.SessionLabel, op.SessionLabelInput{
		SessionRef: ref(t.ID), Revision: t.Revision,
		Labels: []string{label(endLabel, end.String())},
	})
	if op.Is(err, op.Conflict) {
		now, err := extension.Call(ctx, op.SessionShow, ref(t.ID))
		if err != nil {
			return t, err
		}
		if now.Revision != t.Revision || labelOf(now, endLabel) != "" {
			return taskOf(ctx, now)
		}
		return task{Session: now, end: &end}, nil // someone took the label off, and the command ID is spent
	} else if err != nil {
		return t, err
	}
	t.end = &end
	return t.closed(ctx)
}

// closed stops an ended task's Session, or a message from another would put it back to work outside the peer's caps.
// The open label goes last, so the next reader finishes what a crash cut off.
func (t task) closed(ctx context.Context) (task, error) {
	_, err := extension.Call(ctx, op.SessionStop, op.SessionTarget{SessionRef: ref(t.ID), Revision: t.Revision})
	if op.Is(err, op.Conflict) { // another reader may have closed it, and the operator resumed it
		now, showErr := extension.Call(ctx, op.SessionShow, ref(t.ID))
		if showErr != nil || now.Revision == t.Revision {
			return t, cmp.Or(showErr, err)
		}
		return taskOf(ctx, now)
	} else if err != nil {
		return t, err
	}
	_, err = extension.Call(ctx, op.SessionLabel, op.SessionLabelInput{SessionTarget: target(t.ID), Labels: []string{label(openLabel, "")}})
	return t, err
}

// cancel stops the Session, and leaves nothing for a resume to run.
func (t task) cancel(ctx context.Context) error {
	if _, err := extension.Call(ctx, op.SessionStop, target(t.ID)); err != nil {
		return err
	}
	if _, err := extension.Call(ctx, op.SessionCancel, op.TurnRef{SessionTarget: target(t.ID)}); !op.Is(err, op.Conflict) { // none was queued
		return err
	}
	return nil
}
