// Package process finds, awaits and signals a process by an identity that a reused PID cannot take over.
package process

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ErrGone means that the process has ended.
var ErrGone = errors.New("the process has ended")

// Identity names one process for all time.
type Identity struct {
	PID   int    `json:"pid"`
	Start int64  `json:"start"`
	Boot  string `json:"boot"`
}

// Process is a process that was running when it was opened. It need not be a child.
type Process struct {
	Identity
	exit *os.File // readable once the process has ended
}

// Open returns whichever process has this PID now.
func Open(pid int) (*Process, error) {
	exit, err := watchExit(pid)
	if err != nil {
		return nil, err
	}
	p := &Process{Identity{PID: pid, Boot: bootID()}, exit}
	if p.Start, err = startTime(pid); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Find returns the process with this identity.
func Find(identity Identity) (*Process, error) {
	p, err := Open(identity.PID)
	if err == nil && p.Identity != identity {
		p.Close()
		return nil, ErrGone
	}
	return p, err
}

// SameBoot reports whether the machine has stayed up since the process started.
func (i Identity) SameBoot() bool { return i.Boot != "" && i.Boot == bootID() }

// Wait returns nil once the process has ended. It holds no thread and does not poll.
func (p *Process) Wait(ctx context.Context) error {
	raw, err := p.exit.SyscallConn()
	if err != nil {
		return err
	}
	if err := p.exit.SetReadDeadline(time.Time{}); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = p.exit.SetReadDeadline(time.Unix(1, 0)) })()
	if err := raw.Read(readable); err != nil {
		return errors.Join(ctx.Err(), err)
	}
	return nil
}

// Close releases the handle, and leaves the process alone.
func (p *Process) Close() { _ = p.exit.Close() }

func readable(fd uintptr) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return ready > 0
}
