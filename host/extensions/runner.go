package extensions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maiaos/maia/core/extension"
	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/host/logfile"
	"github.com/maiaos/maia/sdk/abi"
	"github.com/maiaos/maia/sdk/op"
)

const (
	// A crash loop is this many ends in a row, each within settledAfter of its start and with no call answered.
	crashLoop    = 5
	settledAfter = time.Minute

	firstPause, longestPause = 100 * time.Millisecond, 5 * time.Minute
	keptIncidents            = 5
	// maxWaiting bounds the calls that wait for one of an instance's slots.
	maxWaiting = 256
)

// runner runs one revision of an instance.
type runner struct {
	*Manager
	extension.Instance
	// unready says why it does not run at all.
	unready error
	log     *logbook

	alive  context.Context
	retire context.CancelFunc
	done   chan struct{}

	slots, waiting, fetches, commands, poller, nudged chan struct{}

	mu       sync.Mutex
	attempt  *attempt
	restarts int
	// problems holds the last failure of each job that has not succeeded since, the newest last.
	problems  []problem
	incidents []op.Incident
}

// job is one of the things that an instance does. The success of one says nothing of another.
type job int

const (
	running job = iota
	gating
	polling
	receiving
	consuming
	placing
)

type problem struct {
	job job
	*op.Error
}

// attempt is one start of the process. Once started is closed it has a process or an error; once over is, there is a next.
type attempt struct {
	started, over chan struct{}
	process       *process
	self          abi.Instance
	err           error
	// answered is set once a call has succeeded.
	answered atomic.Bool
}

func newAttempt() *attempt { return &attempt{started: make(chan struct{}), over: make(chan struct{})} }

// replace starts a runner once the former one, if there is one, has ended.
func (m *Manager) replace(former *runner, i extension.Instance) *runner {
	r := &runner{
		Manager: m, Instance: i, unready: i.CheckReady(), done: make(chan struct{}), attempt: newAttempt(),
		slots: make(chan struct{}, i.Manifest.Effective().Concurrency), waiting: make(chan struct{}, maxWaiting),
		fetches: make(chan struct{}, 8), commands: make(chan struct{}, 1), poller: make(chan struct{}, 1), nudged: make(chan struct{}, 1),
	}
	r.alive, r.retire = context.WithCancel(m.alive)
	r.log = &logbook{file: logfile.File{Path: r.folder().Log(), MaxBytes: maxLogBytes}, mask: m.machine.Mask.Apply, followers: map[chan op.LogLine]bool{}}
	if former != nil {
		former.retire()
		former.mu.Lock()
		r.log, r.incidents = former.log, former.incidents
		if i.Crash != nil {
			r.restarts = former.restarts
		}
		former.mu.Unlock()
	}
	m.work.Go(func() {
		defer close(r.done)
		if former != nil {
			<-former.done
		}
		if r.unready == nil && i.Manifest.TakesCalls() {
			var loops sync.WaitGroup
			loops.Go(r.pollLoop)
			loops.Go(r.consumeLoop)
			r.supervise()
			loops.Wait()
		}
	})
	return r
}

func (r *runner) folder() layout.Extension { return r.machine.Home.Extension(r.ID) }

// supervise keeps the process up, until the runner is retired or it ends too often.
func (r *runner) supervise() {
	for a, quickEnds := r.attempt, 0; ; {
		began := time.Now()
		a.err = r.start(a)
		close(a.started)
		cause := a.err
		if cause == nil {
			_ = r.note(running, nil)
			<-a.process.gone
			cause = context.Cause(a.process.alive)
		}
		if r.alive.Err() != nil {
			return
		}
		// A slow call is its sender's or its upstream's doing, as likely as not, and must not stop the others for good.
		quickEnds++
		if a.err == nil && (time.Since(began) > settledAfter || a.answered.Load() || op.Is(cause, op.Timeout)) {
			quickEnds = 1
		}
		cause = r.note(running, cause)
		if quickEnds == crashLoop {
			r.giveUp(cause)
			return
		}
		r.mu.Lock()
		close(a.over)
		a = newAttempt()
		r.attempt, r.restarts = a, r.restarts+1
		r.mu.Unlock()
		if !r.sleep(backoff(quickEnds)) {
			return
		}
	}
}

func (r *runner) start(a *attempt) (err error) {
	if a.self, err = r.machine.Introduce(r.alive, r.Instance); err != nil {
		return err
	}
	start := abi.Start{Instance: a.self, Token: r.Service.Token(r.Instance)}
	r.machine.Mask.Add(start.Token)
	if r.Manifest.Connector.Listen == op.ListenOnSocket {
		start.Listener = 3
	}
	a.process, err = r.spawn(r.alive, launch{r.Instance, r.folder(), start, r.log.write})
	return err
}

func (r *runner) giveUp(cause error) {
	// It fails only if the instance has changed since, and then another runner has it.
	_ = journal.Insist(r.alive, r.machine.Store, func(c *journal.Change) error {
		_, err := r.Service.Change(c, op.ExtensionRef{Extension: r.ID, Revision: r.Revision}, "extension.crashed", func(i *extension.Instance) error {
			i.Crash = op.AsError(cause)
			return nil
		})
		return err
	})
	<-r.alive.Done()
}

func backoff(failures int) time.Duration { return min(firstPause<<min(failures-1, 20), longestPause) }

// sleep reports whether the runner is still wanted.
func (r *runner) sleep(pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-r.alive.Done():
		return false
	}
}

// ready returns the attempt whose process takes calls, once it has started.
func (r *runner) ready(ctx context.Context) (*attempt, error) {
	if r.unready != nil {
		return nil, r.unready
	}
	r.mu.Lock()
	a := r.attempt
	r.mu.Unlock()
	select {
	case <-a.started:
		return a, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-r.alive.Done():
		return nil, r.alive.Err()
	}
}

// call makes one call, when a slot is free. Pass its error to note.
func (r *runner) call(ctx context.Context, request abi.Request) (reply abi.Reply, err error) {
	select {
	case r.waiting <- struct{}{}:
		defer func() { <-r.waiting }()
	default:
		return reply, op.Errorf(op.Full, "%d calls wait for it already", maxWaiting).Next("try again")
	}
	release, err := acquire(ctx, r.slots)
	if err != nil {
		return reply, err
	}
	defer release()
	a, err := r.ready(ctx)
	if err != nil {
		return reply, err
	}
	request.Instance = a.self
	if reply, err = a.process.call(request, time.Duration(r.Manifest.Effective().Seconds)*time.Second); err == nil {
		a.answered.Store(true)
	} else if a.process.alive.Err() != nil {
		select { // so that the caller's next call finds the next process
		case <-a.over:
		case <-r.alive.Done():
		}
		return reply, cutOff{err}
	}
	return reply, err
}

// cutOff is the error of a call whose process ended before it answered.
type cutOff struct{ error }

func (c cutOff) Unwrap() error { return c.error }

func acquire(ctx context.Context, slots chan struct{}) (release func(), err error) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// note records how a job ended, and returns its error as a person should read it.
func (r *runner) note(j job, err error) error {
	if errors.Is(err, context.Canceled) || err != nil && errors.Is(err, r.unready) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	others := slices.DeleteFunc(slices.Clone(r.problems), func(p problem) bool { return p.job == j })
	if err == nil {
		r.problems = others
		return nil
	}
	failure := *op.AsError(err)
	failure.Message = r.Name + ": " + r.machine.Mask.Apply(failure.Message)
	failure.Hint = cmp.Or(failure.Hint, "read `maia extension logs "+r.Name+"`")
	if !slices.ContainsFunc(r.problems, func(p problem) bool { return *p.Error == failure }) { // the end of a process also fails its calls
		r.log.write(op.ErrorLevel, failure.Message)
		r.incidents = append([]op.Incident{{At: time.Now().UTC().Truncate(time.Millisecond), Error: failure}}, r.incidents[:min(len(r.incidents), keptIncidents-1)]...)
	}
	r.problems = slices.Concat(others, []problem{{j, &failure}})
	return new(failure)
}
