package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// inFlight bounds the reports of one activation that are read and not yet committed.
	inFlight = 16
	// gathering is how long a report waits for others to share its commit. An agent's last message, its usage and its
	// turn's end come within moments, and the end would otherwise wait behind a sync for each.
	gathering = 10 * time.Millisecond
)

// ErrPluginGone is the end of a connection to a plugin.
var ErrPluginGone = errors.New("the executor's process ended")

// pump moves a plugin's reports, in order, to the store and to viewers.
type pump struct {
	*stallWatch
	link *executor.Link
	done chan struct{}
	err  error // why it ended; read it after done
}

func (d *driver) pump(ctx context.Context, link *executor.Link) *pump {
	p := &pump{stallWatch: d.newStallWatch(ctx), link: link, done: make(chan struct{})}
	reports := make(chan op.Report, inFlight)
	go func() {
		defer close(reports)
		for {
			report, err := link.Receive()
			if err != nil {
				return
			}
			p.heard()
			select {
			case reports <- report:
			case <-p.done:
				return
			}
		}
	}()
	go func() {
		defer close(p.done)
		p.err = d.forward(ctx, link, reports)
	}()
	return p
}

// forward commits the durable reports that arrive together as one change, and never lets a delta pass an item.
func (d *driver) forward(ctx context.Context, link *executor.Link, reports <-chan op.Report) error {
	var batch []op.Report
	var due <-chan time.Time
	for open := true; open; {
		var report op.Report
		select {
		case report, open = <-reports:
		case <-due:
		}
		durable := report.Number != 0
		if durable {
			if batch = append(batch, report); due == nil {
				due = time.After(gathering)
			}
		}
		if len(batch) > 0 && (!durable || report.Ended != nil || len(batch) == inFlight) {
			acked, err := d.accept(ctx, batch)
			if err != nil {
				return err
			}
			link.Acknowledge(acked)
			batch, due = nil, nil
		}
		if !durable {
			d.Sessions.Show(d.Session, report)
		}
	}
	return ErrPluginGone
}

func (d *driver) accept(ctx context.Context, reports []op.Report) (acked int64, err error) {
	end := slices.IndexFunc(reports, func(report op.Report) bool { return report.Ended != nil })
	if end < 0 {
		return d.commit(ctx, reports)
	}
	// A checkpoint is of the thread that is recorded, and an agent may name its own only as the turn ends.
	if slices.ContainsFunc(reports[:end], func(report op.Report) bool { return report.Thread != "" }) {
		if _, err := d.commit(ctx, reports[:end]); err != nil {
			return 0, err
		}
		reports = reports[end:]
	}
	if err := d.instance.Checkpoint(ctx); err != nil {
		return 0, err
	}
	return d.commit(ctx, reports)
}

func (d *driver) commit(ctx context.Context, reports []op.Report) (acked int64, err error) {
	err = journal.Insist(ctx, d.Store, func(c *journal.Change) (err error) {
		acked, err = d.Sessions.Accept(c, d.Activation, reports)
		return err
	})
	return acked, err
}

func (p *pump) stop() {
	p.watchForStall(false)
	p.link.Close()
	<-p.done
}
