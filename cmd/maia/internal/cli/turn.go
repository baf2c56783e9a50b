package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/screen"
	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/op"
)

type detachable struct {
	Detach bool `json:"detach,omitzero" jsonschema:"return once the work is queued, without following it"`
}

type sendInput struct {
	op.SessionSendInput
	detachable
}

type resumeInput struct {
	op.SessionResumeInput
	detachable
}

type logInput struct {
	op.SessionLogInput
	Full bool `json:"full,omitzero" jsonschema:"show all of each command's output"`
}

// turnCommands queue turns, and read what they did.
func turnCommands() []*Command {
	return []*Command{
		command[op.Session](*op.SessionSend.Spec, func(ctx context.Context, inv *invocation, in sendInput) error {
			phrase := "Queued a turn in"
			if in.Steer {
				phrase = "Steering"
			}
			return queueTurn(ctx, inv, op.SessionSend, in.SessionSendInput, in.Detach || in.Steer, phrase)
		}),
		command[op.Session](*op.SessionResume.Spec, resumeSession),
		command[op.Session](*op.SessionWait.Spec, waitForSession),
		command[op.Record](*op.SessionAttach.Spec, attach),
		command[op.Page[op.Record]](*op.SessionLog.Spec, printLog),
	}
}

// resumeSession with no prompt brings the worktree back, as a turn would.
func resumeSession(ctx context.Context, inv *invocation, in resumeInput) error {
	err := queueTurn(ctx, inv, op.SessionResume, in.SessionResumeInput, in.Detach || in.Prompt == "", "Resumed")
	if err != nil || in.Prompt != "" {
		return err
	}
	if _, err := query(ctx, inv, op.SessionPath, in.SessionRef); err != nil {
		inv.note("The worktree is not back: %v; %s", err, op.AsError(err).Hint)
	}
	return nil
}

func queueTurn[In any](ctx context.Context, inv *invocation, o op.Op[In, op.Accepted], in In, detach bool, phrase string) error {
	if !detach {
		inv.trapInterrupts()
	}
	accepted, err := callApproving(ctx, inv, o, in, inv.commandID)
	switch {
	case err != nil:
		return err
	case detach || accepted.Turn == "" && accepted.State == op.Idle && accepted.Pursues: // a goal that waits for its first prompt
		return show(inv, accepted, func(s *screen.Screen, accepted op.Accepted) {
			view.Accepted(phrase)(s, accepted)
			view.Detached(s, accepted)
		})
	case !inv.json && accepted.Turn == "":
		inv.note("Running the check; follow the work with: %s", view.SessionCommand("attach", accepted.ID))
	case !inv.json:
		view.Accepted(phrase)(inv.out, accepted)
		return inv.own(accepted).narrate(ctx)
	}
	session, err := inv.own(accepted).wait(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(show(inv, session, view.Waited), workError(session, accepted.Pursues))
}

func waitForSession(ctx context.Context, inv *invocation, in op.SessionWaitInput) error {
	var session op.Session
	deadline := time.Now().Add(in.Limit())
	err := inv.reconnecting(ctx, func() (err error) {
		if session, err = query(ctx, inv, op.SessionWait, in); in.Timeout != "" {
			in.Timeout = max(time.Until(deadline), time.Millisecond).Round(time.Millisecond).String()
		}
		return err
	})
	if err != nil {
		return err
	}
	if in.Attention && session.Turn != nil && !session.Turn.State.Ended() {
		return show(inv, session, view.Session)
	}
	missed := session.Attention == op.MissedGoal || session.Attention == op.CannotLand
	return cmp.Or(show(inv, session, view.Waited), workError(session, missed || in.Turn == "" && session.Pursued))
}

func attach(ctx context.Context, inv *invocation, in op.SessionAttachInput) error {
	timeline := view.Timeline{Screen: inv.out}
	replies := inlineReplies{invocation: inv}
	return inv.reconnecting(ctx, func() error {
		defer timeline.Add(op.Record{Resync: true}) // live text is lost until the next stream
		return stream(ctx, inv, op.SessionAttach, in, func(record op.Record) error {
			in.After = max(in.After, record.Cursor)
			return show(inv, record, func(_ *screen.Screen, record op.Record) {
				timeline.Add(record)
				replies.note(ctx, record)
			})
		})
	})
}

// printLog prints the whole timeline, or one page of it when a limit is given.
func printLog(ctx context.Context, inv *invocation, in logInput) error {
	timeline := view.Timeline{Screen: inv.out, Full: in.Full}
	onePage := in.Limit > 0
	in.Limit = cmp.Or(in.Limit, op.MaxPageSize)
	var log op.Page[op.Record]
	for {
		page, err := query(ctx, inv, op.SessionLog, in.SessionLogInput)
		if err != nil {
			return err
		}
		if log.Next = page.Next; inv.json {
			log.Items = append(log.Items, page.Items...)
		} else {
			for _, record := range page.Items {
				timeline.Add(record)
			}
		}
		if page.Next == nil || onePage {
			return show(inv, log, func(s *screen.Screen, log op.Page[op.Record]) { view.More(s, log.Next) })
		}
		if err := inv.out.Flush(); err != nil {
			return err
		}
		in.Cursor = *page.Next
	}
}
