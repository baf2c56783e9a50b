package executor

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/pluginrpc"
	"github.com/maiaos/maia/sdk/wire"
)

// SpoolFile holds a plugin's durable reports, one JSON line each, until the Node has committed them.
const SpoolFile = "spool.jsonl"

// sender is the part of a gRPC stream that the outbox uses.
type sender interface{ SendMsg(message any) error }

// outbox numbers reports, spools them, and sends them to the Node that is attached, if one is.
type outbox struct {
	epoch int64
	acked atomic.Int64
	heard chan struct{} // has a value after an acknowledgement

	mu         sync.Mutex
	spool      *os.File
	size, last int64
	node       sender
}

// keep spools a report and sends it. It does not fsync: a machine that loses the file has lost the agent too, and
// the Node then knows not to trust the spool.
func (o *outbox) keep(report op.Report) (number int64, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.acked.Load() == o.last && o.last > 0 {
		if err := o.spool.Truncate(0); err != nil {
			return 0, err
		}
		o.size = 0
	}
	report.Epoch, report.Number = o.epoch, o.last+1
	line, err := wire.Marshal(report)
	if err != nil {
		return 0, err
	}
	if _, err := o.spool.Write(append(line, '\n')); err != nil {
		return 0, errors.Join(err, o.spool.Truncate(o.size)) // half a line would hide all that follows
	}
	o.size += int64(len(line)) + 1
	o.last++
	o.send(report)
	return o.last, nil
}

// show sends a report that only viewers need.
func (o *outbox) show(report op.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	report.Epoch = o.epoch
	o.send(report)
}

func (o *outbox) send(report op.Report) {
	if o.node != nil && o.node.SendMsg(&report) != nil {
		o.node = nil // the next Node reads on from the spool
	}
}

// acknowledge takes no lock, so that it cannot wait behind a send that waits for the Node.
func (o *outbox) acknowledge(number int64) {
	o.acked.Store(number)
	select {
	case o.heard <- struct{}{}:
	default:
	}
}

// linger gives the last reports a moment to arrive, since a send only queues them. The spool has them anyway.
func (o *outbox) linger() {
	o.mu.Lock()
	last, attached := o.last, o.node != nil
	o.mu.Unlock()
	for limit := time.After(time.Second); attached && o.acked.Load() < last; {
		select {
		case <-o.heard:
		case <-limit:
			return
		}
	}
}

// serve sends a Node what it has not committed, and then every new report until the context ends.
func (o *outbox) serve(ctx context.Context, after int64, node sender) error {
	if err := o.resume(after, node); err != nil {
		return err
	}
	<-ctx.Done()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.node == node {
		o.node = nil
	}
	return nil
}

func (o *outbox) resume(after int64, node sender) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.acknowledge(after)
	for report, err := range ReadSpool(io.NewSectionReader(o.spool, 0, math.MaxInt64)) {
		if err == nil && report.Number > after {
			err = node.SendMsg(&report)
		}
		if err != nil {
			return err
		}
	}
	o.node = node
	return nil
}

// ReadSpool yields the reports in a spool. A last line that was cut short is an error.
func ReadSpool(spool io.Reader) iter.Seq2[op.Report, error] {
	return func(yield func(op.Report, error) bool) {
		lines := bufio.NewScanner(spool)
		lines.Buffer(nil, pluginrpc.MaxMessageBytes)
		for lines.Scan() {
			if report, err := wire.Unmarshal[op.Report](lines.Bytes()); !yield(report, err) || err != nil {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(op.Report{}, err)
		}
	}
}
