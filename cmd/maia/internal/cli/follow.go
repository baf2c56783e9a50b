package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"time"

	"github.com/maiaos/maia/cmd/maia/internal/view"
	"github.com/maiaos/maia/sdk/client"
	"github.com/maiaos/maia/sdk/op"
)

// trapInterrupts turns the first Ctrl-C into a request to interrupt this command's turns. The second ends the process.
// It is set before a turn is queued, so that no Ctrl-C can leave one running unannounced.
func (inv *invocation) trapInterrupts() {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt)
	inv.interrupted = make(chan struct{})
	go func() {
		<-signals
		close(inv.interrupted)
		<-signals
		inv.note("Left without waiting. `maia session list` shows where the work stands.")
		os.Exit(ExitInterrupted)
	}()
}

func (inv *invocation) wasInterrupted() bool {
	select {
	case <-inv.interrupted:
		return true
	default:
		return false
	}
}

// onInterrupt runs act at the first Ctrl-C, unless stop has been called by then.
func (inv *invocation) onInterrupt(act func()) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		select {
		case <-stopped:
		case <-inv.interrupted:
			act()
		}
	}()
	return func() { close(stopped) }
}

// ownTurn is a turn that this command queued.
type ownTurn struct {
	*invocation
	session               op.SessionRef
	id                    string
	orchestrates, pursues bool
}

func (inv *invocation) own(accepted op.Accepted) ownTurn {
	return ownTurn{inv, op.SessionRef{Session: accepted.ID}, accepted.Turn, op.Role(accepted.Role) == op.Orchestrator, accepted.Pursues}
}

// wait returns the Session once the turn has ended.
func (t ownTurn) wait(ctx context.Context) (session op.Session, err error) {
	waitFor := func(turn string) func() error {
		return func() error {
			session, err = attempt(&t.node, func(c *client.Client) (op.Session, error) {
				return c.Call(ctx, op.SessionWait, op.SessionWaitInput{SessionRef: t.session, Turn: turn})
			})
			return err
		}
	}
	if t.id == "" { // a goal that starts with its check
		err = t.outlastFamily(ctx, waitFor(""))
		return session, err
	}
	if err = t.outlast(ctx, waitFor(t.id)); err == nil && session.Turn != nil && t.leavesWork(*session.Turn) {
		err = t.outlastFamily(ctx, waitFor(""))
	}
	return session, err
}

// watch hands each of the turn's records to each, and returns the turn as it ended.
func (t ownTurn) watch(ctx context.Context, each func(op.Record) error) (op.Turn, error) {
	in := op.SessionAttachInput{SessionRef: t.session, Turn: t.id}
	var ended *op.Turn
	err := t.outlast(ctx, func() error {
		err := stream(ctx, t.invocation, op.SessionAttach, in, func(record op.Record) error {
			in.After, ended = max(in.After, record.Cursor), cmp.Or(record.Ended, ended)
			return each(record)
		})
		if err == nil || ended != nil {
			return nil
		}
		return cmp.Or(each(op.Record{Resync: true}), err) // live text is lost until the next stream
	})
	switch {
	case err != nil:
		return op.Turn{}, err
	case ended == nil: // the Session was stopped with the turn still in its queue
		session, err := t.wait(ctx)
		return *cmp.Or(session.Turn, &op.Turn{}), err
	}
	return *ended, nil
}

// leavesWork reports whether a turn's end is not the end of its work: a check is to come, or children go on and
// will wake their parent.
func (t ownTurn) leavesWork(ended op.Turn) bool {
	return t.pursues || t.orchestrates && ended.State == op.TurnCompleted
}

// watchFamily is watch, and then goes on through the turns that the Session's children wake it for.
func (t ownTurn) watchFamily(ctx context.Context, each func(op.Record) error) (op.Turn, error) {
	in := op.SessionAttachInput{SessionRef: t.session}
	ended, err := t.watch(ctx, func(record op.Record) error {
		in.After = max(in.After, record.Cursor)
		return each(record)
	})
	if err != nil || !t.leavesWork(ended) {
		return ended, err
	}
	err = t.outlastFamily(ctx, func() error {
		return stream(ctx, t.invocation, op.SessionAttach, in, func(record op.Record) error {
			in.After, ended = max(in.After, record.Cursor), *cmp.Or(record.Ended, &ended)
			return each(record)
		})
	})
	return ended, err
}

// outlastFamily is outlast for a goal, or an orchestrator and its children. Ctrl-C stops the Session, since it may have no turn to interrupt.
func (t ownTurn) outlastFamily(ctx context.Context, try func() error) error {
	defer t.onInterrupt(func() {
		if _, err := call(ctx, t.invocation, op.SessionStop, op.SessionTarget{SessionRef: t.session}, ""); err != nil {
			t.note("The Session could not be stopped: %v", err)
		}
	})()
	return t.reconnecting(ctx, try)
}

// outlast runs a call that lasts as long as the turn. Turns outlive the Node, so when that goes it starts another
// and calls again. Meanwhile Ctrl-C interrupts this turn, and no other.
func (t ownTurn) outlast(ctx context.Context, try func() error) error {
	defer t.onInterrupt(func() {
		in := op.TurnRef{SessionRef: t.session, Turn: t.id}
		if _, err := call(ctx, t.invocation, op.SessionInterrupt, in, ""); err != nil {
			t.note("The turn could not be interrupted: %v", err)
		}
	})()
	return t.reconnecting(ctx, try)
}

// reconnecting calls again when the Node goes away.
func (inv *invocation) reconnecting(ctx context.Context, try func() error) error {
	// One restart of a remote Node counts twice: the call that it cuts, and the next, which finds no Node.
	const mostQuickLosses = 12
	for quickLosses := 0; ; quickLosses++ {
		began := time.Now()
		err := try()
		if time.Since(began) > time.Second {
			quickLosses = 0
		}
		if !op.Is(err, op.NoNode) || quickLosses == mostQuickLosses {
			return err
		}
		time.Sleep(time.Duration(quickLosses) * 50 * time.Millisecond) // a Node that is going takes a moment to go
		if inv.node.remote != nil && quickLosses == 0 && op.AsError(err).Subject == "" {
			inv.note("Lost the Node %s; its work goes on. Reconnecting.", inv.node.remote.Name)
		}
		if err := inv.node.recover(ctx, err); err != nil {
			return err
		}
	}
}

// diff is what the Session has changed, or nil when that is not known. It never starts a Node that was just stopped.
func (t ownTurn) diff(ctx context.Context, ended op.Turn) *op.Diff {
	if ended.StartedAt.IsZero() {
		return &op.Diff{}
	}
	diff, err := attempt(&t.node, func(c *client.Client) (op.Diff, error) {
		diff, err := c.Call(ctx, op.SessionDiff, op.SessionDiffInput{SessionRef: t.session, AsOf: ended.ID})
		if op.Is(err, op.NotFound) { // the turn has no snapshot, and taking one now says why
			return c.Call(ctx, op.SessionDiff, op.SessionDiffInput{SessionRef: t.session})
		}
		return diff, err
	})
	if err != nil {
		t.note("The changes of Session %s could not be read: %v; %s", view.Short(t.session.Session), err, op.AsError(err).Hint)
		return nil
	}
	return &diff
}

// narrate shows the turn live, and then its outcome.
func (t ownTurn) narrate(ctx context.Context) error {
	timeline := view.Timeline{Screen: t.out, OwnTurn: true}
	replies := inlineReplies{invocation: t.invocation}
	explain := time.AfterFunc(2*time.Second, func() {
		if session, err := query(ctx, t.invocation, op.SessionShow, t.session); err == nil && session.Waiting != "" {
			t.note("Waiting: %s", session.Waiting)
		} else if err == nil && session.Turn != nil && session.Turn.ID != t.id && !session.Turn.State.Ended() {
			t.note("Waiting for turn %d to end.", session.Turn.Number)
		}
	})
	defer explain.Stop()
	defer t.onInterrupt(func() { t.note("Interrupting; Ctrl-C again leaves at once.") })()
	ended, err := t.watchFamily(ctx, func(record op.Record) error {
		if record.Item != nil {
			explain.Stop()
		}
		timeline.Add(record)
		replies.note(ctx, record)
		return t.out.Flush()
	})
	if err != nil {
		return err
	}
	session, err := t.outcome(ctx, ended)
	if err != nil {
		return err
	}
	view.Outcome(t.out, session, t.diff(ctx, ended))
	return workError(session, t.pursues)
}

// outcome adds what came of the goal, if there is one, to the turn that ended last.
func (t ownTurn) outcome(ctx context.Context, ended op.Turn) (op.Session, error) {
	if t.pursues {
		return t.settled(ctx, t.session.Session)
	}
	return op.Session{ID: t.session.Session, Turn: &ended, Usage: ended.Usage}, nil
}

// workError says why a Session's work did not succeed. pursued means that its goal or its merge is part of that work.
func workError(session op.Session, pursued bool) error {
	failed, shortfall := turnError(session.ID, session.Turn), op.Shortfall(session.ID, session.Goal, session.Landing)
	switch {
	case !pursued:
		return failed
	case shortfall == nil:
		return nil
	case failed != nil && session.Turn.Failure != nil:
		return failed
	}
	return shortfall
}

// turnError says why a turn did not complete, and is nil for one that did.
func turnError(session string, turn *op.Turn) error {
	if turn == nil || turn.State == op.TurnCompleted {
		return nil
	}
	code, ending, hint := op.Failed, "was "+string(turn.State), "to go on: "+view.ContinueCommand(session)
	switch turn.State {
	case op.TurnQueued, op.TurnRunning:
		ending, hint = "has not ended, and the Session is stopped", "to go on: "+view.SessionCommand("resume", session)
	case op.TurnFailed:
		ending = "failed"
	case op.TurnUnknown:
		code, ending = op.OutcomeUnknown, "has an unknown outcome"
		hint = "see what it did with `" + view.SessionCommand("diff", session) + "`; " + hint
	}
	if failure := turn.Failure; failure != nil {
		ending += " (" + string(failure.Reason) + "): " + failure.Message
		if !failure.ResetsAt.IsZero() {
			ending += " (resets at " + failure.ResetsAt.Local().Format(time.DateTime) + ")"
		}
		hint = cmp.Or(failure.Hint, hint)
	}
	return op.Errorf(code, "turn %d of Session %s %s", turn.Number, view.Short(session), ending).Next("%s", hint).About(session)
}
