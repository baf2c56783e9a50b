// Package node assembles a Node, and runs it.
package node

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/maiaos/maia/core/journal"
	"github.com/maiaos/maia/host/api"
	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/host/extensions"
	"github.com/maiaos/maia/host/layout"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/socket"
)

// handover is how long a new Node waits for one that has closed its socket but not yet exited.
const handover = 30 * time.Second

// Config is what a Node is made from.
type Config struct {
	Home      home.Dir
	Executors []executor.Manifest
	// HostAuthority allows a Session with no containment.
	HostAuthority bool
	// Managed means that a service manager runs it, so the end of its context leaves its turns for the next Node.
	Managed    bool
	Extensions extensions.Options
	// Log has the process log to the home, and Echo, if set, takes a copy.
	Log  bool
	Echo io.Writer
	// Ready, if set, is called once the Node listens.
	Ready func()
}

// Version is this binary's.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "dev"
}

// Run serves a home until node.stop. The end of the context is the same as node.stop with --now.
func Run(ctx context.Context, config Config) (err error) {
	starter := daemon.TakeStarter()
	defer func() { starter.Report(err) }()

	h, err := layout.Create(config.Home)
	if err != nil {
		return err
	}
	lock, err := lockHome(ctx, h)
	if err != nil {
		return err
	}
	defer lock.Close()
	n := newNode(h)
	if config.Log {
		openLog(h, &n.machine.Mask, config.Echo)
	}
	daemon.NoteLast(h, nil)
	defer func() {
		if err != nil {
			slog.Error("the Node has failed", "error", err)
			failure := *op.AsError(err)
			failure.Message = n.machine.Mask.Apply(failure.Message)
			daemon.NoteLast(h, &failure)
		}
	}()
	if err := n.assemble(ctx, config); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.close()) }()

	closeWorkers, err := n.workers.Listen(api.Handler(n.registry))
	if err != nil {
		return err
	}
	defer closeWorkers()
	listener, err := listen(h)
	if err != nil {
		return err
	}
	starter.Report(nil)
	if config.Ready != nil {
		config.Ready()
	}
	slog.Info("the Node is ready", "pid", os.Getpid(), "version", Version())
	defer slog.Info("the Node has stopped")
	return n.serve(ctx, listener, config.Managed)
}

// listen takes the place of a killed Node's socket in one step. A client that found no file would take the Node for stopped.
func listen(h layout.Home) (net.Listener, error) {
	next := h.Socket() + ".new"
	_ = os.Remove(next) // the lock proves that no Node serves either
	listener, err := socket.Listen(next)
	if err != nil {
		return nil, err
	}
	return listener, os.Rename(next, h.Socket())
}

func lockHome(ctx context.Context, h layout.Home) (*flock.Flock, error) {
	lock := flock.New(h.NodeLock())
	locked, err := lock.TryLock()
	if err == nil && !locked && !daemon.Answers(ctx, h.Dir) {
		ctx, cancel := context.WithTimeout(ctx, handover)
		defer cancel()
		locked, _ = lock.TryLockContext(ctx, 10*time.Millisecond) // running out of time is the refusal below
	}
	if err == nil && !locked {
		err = op.Errorf(op.Conflict, "a Node is already running in %s", h.Dir).Next("see it with `maia node status`, or `maia doctor` if it does not answer")
	}
	return lock, err
}

func (n *node) serve(interrupted context.Context, listener net.Listener, managed bool) error {
	alive := context.WithoutCancel(interrupted)
	requests, endRequests := context.WithCancelCause(alive)
	staying, leave := context.WithCancel(alive)
	defer leave()
	n.leave = leave
	called := make(chan struct{}, 1)
	server := &http.Server{Handler: noting(api.Handler(n.registry), called), BaseContext: func(net.Listener) context.Context { return requests }}
	go func() { _ = server.Serve(listener) }() // it ends only with the Shutdown below

	var chores sync.WaitGroup
	chores.Go(func() {
		n.machine.Support()
		if err := n.machine.PrunePins(requests, n.started); err != nil && requests.Err() == nil {
			slog.Warn("unused snapshots were not removed", "error", err)
		}
	})
	chores.Go(func() { n.worker.Run(requests) })
	chores.Go(func() { n.fireTicks(requests) })
	chores.Go(func() { n.janitor.Run(requests) })
	committed, unwatch := n.store.Watch(journal.Appended)
	defer unwatch()
	chores.Go(func() { whenIdle(requests, called, committed, releaseProgram) })
	defer context.AfterFunc(interrupted, func() {
		if managed {
			leave()
			return
		}
		_ = journal.Insist(alive, n.store, func(c *journal.Change) error { // fails only once the Node has stopped anyway
			n.runner.Drain(c, true)
			return nil
		})
	})()

	err := n.runner.Run(staying)
	if staying.Err() != nil {
		// The socket's file stays, as after a kill: it says that executors may be running.
		err = nil
		endRequests(op.Errorf(op.NoNode, "the Node is restarting").Next("try again"))
	} else {
		endRequests(op.Errorf(op.Unavailable, "the Node was stopped").Next("queued turns go on after `maia node start`"))
		err = errors.Join(err, os.Remove(n.machine.Home.Socket()))
	}
	n.extensions.Close()
	err = errors.Join(err, server.Shutdown(alive)) // which waits for effects
	chores.Wait()
	_, unsealed := n.keeper.Seal(alive, "shutdown", nil)
	return errors.Join(err, unsealed)
}
