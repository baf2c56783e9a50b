package placement

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync/atomic"

	"github.com/maiaos/maia/core/session"
	"github.com/maiaos/maia/core/store"
	"github.com/maiaos/maia/host/machine"
	"github.com/maiaos/maia/host/runner"
	"github.com/maiaos/maia/host/tunnel"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// remote is one activation on another machine. It implements runner.Machine and runner.Instance.
type remote struct {
	*Hub
	session.Activation
	tenure
	work session.Work

	// asked is set once the placement has had the order to start, and shown is what the queue last said.
	asked atomic.Bool
	shown atomic.Pointer[string]
	// stocked means that the worker has the files, working that a turn may be changing them, and unsaved that it may have
	// some which the Node lacks.
	stocked, working, unsaved atomic.Bool
	handle                    atomic.Pointer[handle]
	// dialled is the link of the present connection to the plugin.
	dialled atomic.Pointer[tunnel.Link]

	// The rest is the driver's alone.
	launch tunnel.Launch
	ended  tunnel.Ended
	spool  []op.Report
}

// handle is what a later Node needs, besides the enrolment.
type handle struct {
	machine.Handle
	// Token is the digest of the Session's credential, the only one that the worker may use.
	Token []byte `json:"token"`
}

func (h *Hub) newRemote(a session.Activation, work session.Work) *remote {
	r := &remote{Hub: h, Activation: a, work: work, joined: make(chan struct{})}
	r.alive, r.lose = context.WithCancelCause(context.Background())
	r.handle.Store(new(handle))
	r.recall()
	return r
}

// Prepare implements runner.Machine.
func (r *remote) Prepare(ctx context.Context, work session.Work) error {
	if r.settings.Listen == "" {
		return ErrNoListener()
	}
	if err := r.local.Prepare(ctx, work); err != nil {
		return err
	}
	if _, err := r.await(ctx); err != nil {
		return err
	}
	if !r.stocked.Load() {
		r.show(ctx, "")
	}
	return r.withTree(ctx, r.replicate)
}

// SetUp is machine.Local's, on the worker.
func (r *remote) SetUp(ctx context.Context, work session.Work, progress runner.Progress) error {
	config, err := r.local.Config(ctx, work.Project)
	if err != nil || config.Setup == "" && config.Copy == nil {
		return err
	}
	return r.insist(ctx, func(link *tunnel.Link) error {
		failure, err := tunnel.SetUp.Read(ctx, link, tunnel.Errand{Config: config, Seconds: int(r.local.Setups.Limit.Seconds())}, func(lines io.Reader) error {
			for report, err := range executor.ReadSpool(lines) {
				if report.Began != nil {
					progress.Began(*report.Began)
				} else if report.Item != nil {
					err = progress.Item(*report.Item)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if failure != nil {
			return failure
		}
		return err
	})
}

func (r *remote) check(ctx context.Context, command string) (checked tunnel.Checked, _ error) {
	config, err := r.local.Config(ctx, r.work.Project)
	if err == nil {
		err = r.withTree(ctx, r.replicate)
	}
	if err == nil {
		checked, err = call(ctx, r, tunnel.Check, tunnel.Errand{Config: config, Command: command, Seconds: int(r.local.Checks.Limit.Seconds())})
	}
	if err != nil {
		return checked, err
	}
	checked.Run.Command, checked.Unstarted = command, r.local.Mask.Apply(checked.Unstarted)
	return checked, r.withTree(ctx, r.pull)
}

// Attach implements runner.Machine. Every turn begins with it.
func (r *remote) Attach(ctx context.Context, work session.Work, images []op.Blob) ([]executor.Image, error) {
	r.working.Store(true)
	r.unsaved.Store(true)
	if len(images) == 0 {
		return nil, nil
	}
	if _, err := r.local.Attach(ctx, work, images); err != nil { // which is where the worker may fetch them from
		return nil, err
	}
	return call(ctx, r, tunnel.Attach, images)
}

// Launch implements runner.Machine. The worker hears of it only at Release.
func (r *remote) Launch(ctx context.Context, _ session.Activation, work session.Work, token string, progress runner.Progress) (runner.Instance, error) {
	if err := r.Prepare(ctx, work); err != nil {
		return nil, err
	}
	if err := r.SetUp(ctx, work, progress); err != nil {
		return nil, err
	}
	order, err := r.local.Order(ctx, work, token)
	config, unparsed := r.local.Config(ctx, work.Project)
	if err := cmp.Or(err, unparsed); err != nil {
		return nil, err
	} else if order.Launch.Gateway == nil && order.Executor.Login != nil { // a pool has moved it since it was made
		return nil, ErrNoGateway(order.Launch.Connection, order.Executor.Name)
	}
	if _, err := os.Stat(r.conversationFile(work.Thread)); err != nil { // it was lost with its first worker
		order.Launch.Thread = ""
	}
	r.launch = tunnel.Launch{Order: order, Config: config}
	r.handle.Store(&handle{order.Handle, r.key.Digest("worker's token", token)})
	return r, nil
}

// Adopt implements runner.Machine.
func (r *remote) Adopt(_ session.Activation, stored []byte) (runner.Instance, error) {
	h, err := wire.Unmarshal[handle](stored)
	if err == nil && r.expiry == nil {
		r.lose(op.Errorf(op.Unavailable, "the Node has no record of the worker").Next("send the prompt again"))
	}
	r.handle.Store(&h)
	r.stocked.Store(true)
	r.unsaved.Store(true)
	return r, err
}

// Snapshot implements runner.Machine.
func (r *remote) Snapshot(ctx context.Context, work session.Work, turn string) (string, error) {
	return r.local.Snapshot(ctx, work, turn)
}

func (r *remote) Handle() []byte     { return store.Encode(r.handle.Load()) }
func (r *remote) Digest() string     { return cmp.Or(r.handle.Load().Package, r.handle.Load().Plugin) }
func (r *remote) Secret() string     { return r.handle.Load().Secret }
func (r *remote) SeesWorktree() bool { return true }
func (r *remote) LastWords() string {
	return r.local.Mask.Apply(fmt.Sprintf("%.1000s", r.ended.LastWords))
}
func (r *remote) Discard() {}

func (r *remote) Release(ctx context.Context) error {
	defer func() { r.launch = tunnel.Launch{} }() // it holds the key
	_, err := call(ctx, r, tunnel.Start, r.launch)
	return err
}

func (r *remote) Dial(context.Context) (net.Conn, error) {
	link := r.current()
	if !link.IsOpen() {
		return nil, errors.New("the worker is not connected")
	}
	r.dialled.CompareAndSwap(nil, link)
	return link.Open(tunnel.Plugin)
}

// Regain takes a connection that ended on a link which is still open for the end of the plugin.
func (r *remote) Regain(ctx context.Context) error {
	if r.dialled.Swap(nil).IsOpen() {
		return runner.ErrPluginGone
	}
	_, err := r.await(ctx)
	return err
}

// End also saves what it can. With no worker to ask, it returns when the lease has run out.
func (r *remote) End(ctx context.Context) (verified bool, _ error) {
	err := r.insist(ctx, func(link *tunnel.Link) (err error) {
		r.spool = nil
		r.ended, err = tunnel.End.Read(ctx, link, op.None{}, func(lines io.Reader) error {
			for report, err := range executor.ReadSpool(io.LimitReader(lines, maxSpoolBytes)) {
				r.spool = append(r.spool, report)
				if err != nil {
					return err
				}
			}
			return nil
		})
		return err
	})
	if err == nil {
		err = r.Checkpoint(ctx)
	} else {
		r.ended, r.spool = tunnel.Ended{}, nil
	}
	r.working.Store(false)
	if err != nil && ctx.Err() == nil {
		slog.Warn("a worker's last work was not saved", "session", r.Session, "epoch", r.Epoch, "code", op.AsError(err).Code)
	}
	return r.ended.Verified, ctx.Err()
}

func (r *remote) Remains(accept func(op.Report) error) (complete bool) {
	return !slices.ContainsFunc(r.spool, func(report op.Report) bool { return accept(report) != nil }) && r.ended.Complete
}
