package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/maiaos/maia/sdk/extension"
	"github.com/maiaos/maia/sdk/op"
)

// deliver makes at most one attempt, and records it. It returns nil once the message is delivered or given up.
func (p *progress) deliver(ctx context.Context, send target, m message, patience time.Duration) error {
	if p.Retrying != nil && time.Now().Before(p.NotBefore) {
		return p.Retrying.pending()
	}
	err := send(ctx, m)
	refused, byTarget := errors.AsType[*refusal](err)
	if err != nil && !byTarget {
		return err
	}
	level, line := p.note(m, refused, time.Now(), patience)
	if err := p.save(ctx); err != nil {
		return err
	} else if p.Retrying != nil {
		return p.Retrying.pending()
	}
	_, _ = extension.Call(ctx, op.LogWrite, op.LogWriteInput{Level: level, Text: line}) // the status has it too
	return nil
}

// note records an attempt, and words it for the log.
func (p *progress) note(m message, refused *refusal, now time.Time, patience time.Duration) (op.Level, string) {
	tried := &attempt{Seq: m.Data.Seq, Type: m.Type, At: now, Number: 1}
	if p.Retrying != nil && p.Retrying.Seq == tried.Seq {
		tried.Number += p.Retrying.Number
	}
	if p.Retrying = nil; refused == nil {
		p.Settled, p.Delivered, p.LastDelivered, p.FailingSince = tried.Seq, p.Delivered+1, tried, time.Time{}
		return op.InfoLevel, "delivered " + tried.String()
	}
	tried.Why, p.NotBefore = refused.why, now.Add(refused.wait)
	if !refused.permanent {
		// Both clocks must run out: an old event still gets its retries, and a backlog does not wait once for each.
		if p.FailingSince = cmp.Or(p.FailingSince, now); min(now.Sub(p.FailingSince), now.Sub(m.Timestamp)) < patience {
			p.Retrying = tried
			return op.WarnLevel, "retrying " + tried.String()
		}
	}
	p.Settled, p.GivenUp, p.LastGivenUp = tried.Seq, p.GivenUp+1, tried
	return op.ErrorLevel, "gave up " + tried.String()
}

// pending has the same words at each attempt, so that the Node logs it once.
func (a *attempt) pending() error {
	return fmt.Errorf("event %d (%s) will be tried again: %s", a.Seq, a.Type, a.Why)
}
