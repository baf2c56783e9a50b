package codex

import (
	"cmp"
	"context"
	"time"

	"github.com/tidwall/gjson"

	"github.com/maiaos/maia/sdk/agentio"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// patience is how long a turn bears with an endpoint that fails or says nothing. Codex's own retries, and its
// fallback from WebSockets, take about half of it.
const patience = 15 * time.Second

// turn follows one prompt to its end.
type turn struct {
	*conversation
	ctx      context.Context
	input    []input
	steering <-chan executor.Steer
	outcome  chan error
	items    itemReporter
	requests requests

	startID, cleanID int64 // the requests that it awaits
	id               string
	// early holds what came before the turn's ID did.
	early   []event
	started bool

	// retrying is the latest error since the model last made progress, and retryingSince the time of the first.
	retrying      *op.Failure
	retryingSince time.Time

	// result is what Run returns. Setting it before Codex has ended the turn stops the turn.
	result            error
	overdue           <-chan time.Time
	interrupted, over bool
}

func (t *turn) run() error {
	defer t.items.flush()
	defer t.requests.withdrawAll()
	probing, endProbe := context.WithCancel(t.ctx)
	defer endProbe()
	quiet := time.NewTimer(patience)
	defer quiet.Stop()

	t.startID = t.server.send("turn/start", turnParams{
		ThreadID: t.thread, Input: t.input, Effort: string(t.launch.Effort),
	})
	cancelled := t.ctx.Done()
	var probed <-chan *op.Failure
	for !t.finished() {
		select {
		case frame, open := <-t.server.child.Frames():
			if !open {
				return cmp.Or(t.result, error(t.server.failure()))
			}
			if t.handle(t.server.receive(frame)) {
				t.retrying, probed = nil, nil
				quiet.Reset(patience)
			}
		case steer := <-t.steerable():
			t.server.send("turn/steer", turnParams{ThreadID: t.thread, ExpectedTurnID: t.id, MessageID: steer.ID, Input: inputOf(steer.Text)})
		case <-cancelled:
			cancelled = nil
			t.stop(t.ctx.Err())
		case <-quiet.C:
			quiet.Reset(patience)
			if t.launch.Gateway != nil && len(t.requests.open) == 0 && (t.retrying != nil || t.items.idle()) {
				probed = agentio.ProbeGateway(probing, t.launch, t.retrying != nil)
			}
		case failure := <-probed:
			if probed = nil; failure != nil {
				t.stop(failure)
			}
		case <-t.overdue:
			// Commands end with Codex. If it has ended them itself, only their reports are missing.
			if !t.over {
				t.server.child.Kill()
			}
			return t.result
		}
	}
	return t.result
}

// steerable is nil while Codex would refuse a steer. One that it takes comes back as an item, with its ID.
func (t *turn) steerable() <-chan executor.Steer {
	if !t.started || t.interrupted {
		return nil
	}
	return t.steering
}

// finished waits, in a stopped turn, for each command to report its end.
func (t *turn) finished() bool { return t.over && (t.cleanID == 0 || !t.items.commandsRunning()) }

func (t *turn) stop(why error) {
	if t.result == nil {
		t.result, t.overdue = why, time.After(agentio.StopLimit)
		t.interrupt()
	}
}

// interrupt waits until the turn has started, since Codex refuses an interrupt before that.
func (t *turn) interrupt() {
	if t.result != nil && t.started && !t.interrupted {
		t.interrupted = true
		t.server.send("turn/interrupt", turnParams{ThreadID: t.thread, TurnID: t.id})
	}
}

// handle reports whether the event shows the model or its tools at work.
func (t *turn) handle(e event) (progress bool) {
	switch {
	case e.request != nil:
		t.consider(e)
	case e.method == "serverRequest/resolved":
		t.requests.withdraw(e.body.Get("requestId").Raw)
	case e.replyTo == t.startID:
		t.begin(e)
	case e.replyTo != 0 && e.replyTo == t.cleanID:
		t.over = true
		if e.refusal != nil {
			t.server.child.Kill()
		}
	case e.method == quotaUpdated:
		t.items.meter.Note(windowsOf(e.body))
	case e.method == "":
	case t.id == "":
		t.early = append(t.early, e)
	case cmp.Or(e.body.Get("turnId").Str, e.body.Get("turn.id").Str) == t.id:
		return t.notice(e.method, e.body)
	}
	return false
}

func (t *turn) begin(reply event) {
	switch t.id = reply.body.Get("turn.id").Str; {
	case reply.refusal != nil:
		t.over, t.result = true, cmp.Or(t.result, error(&op.Failure{
			Reason: op.ModelError, Message: "Codex refused the prompt: " + reply.refusal.Error(), Hint: agentio.RetryHint,
		}))
	case t.id == "":
		t.server.child.Kill() // a turn with no ID cannot be interrupted
		t.over, t.result = true, agentio.Violation(title, "a turn with no ID")
	default:
		for _, e := range t.early {
			t.handle(e)
		}
		t.early = nil
	}
}

func (t *turn) notice(method string, params gjson.Result) (progress bool) {
	switch method {
	case "turn/started":
		t.started = true
		t.interrupt()
	case "turn/completed":
		t.complete(params.Get("turn"))
	case "error":
		// An error that is not retried comes again with the turn's end.
		if params.Get("willRetry").Bool() {
			t.retry(t.failureOf(params.Get("error")))
		}
	default:
		// Codex stores a thread with its first prompt.
		if !t.resumable && method == "item/completed" {
			t.resumable = true
			t.items.report.Thread(t.thread)
		}
		return t.items.notice(method, params)
	}
	return false
}

// retry bounds Codex's retries, which for a refused connection never end.
func (t *turn) retry(failure *op.Failure) {
	if failure.Reason == op.AuthRefused && t.launch.Gateway != nil {
		t.stop(failure) // only a login can be refreshed
		return
	}
	if t.retrying == nil {
		t.retryingSince = time.Now()
		t.items.retrying(failure)
	}
	if t.retrying = failure; time.Since(t.retryingSince) >= patience {
		t.stop(failure)
	}
}

func (t *turn) complete(ended gjson.Result) {
	t.interrupted = true
	if t.result == nil {
		switch ended.Get("status").Str {
		case "completed":
			t.over = true
			return
		case "failed":
			t.stop(t.failureOf(ended.Get("error")))
		case "interrupted":
			t.stop(&op.Failure{Reason: op.ModelError, Message: "Codex interrupted the turn by itself", Hint: agentio.RetryHint})
		default:
			t.stop(agentio.Violation(title, "the end of a turn with no known status"))
		}
	}
	// Codex leaves a turn's commands running.
	t.cleanID = t.server.send("thread/backgroundTerminals/clean", turnParams{ThreadID: t.thread})
}
