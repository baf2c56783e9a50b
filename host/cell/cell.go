// Package cell starts a process tree that outlives the Node, and ends it.
//
// In the cell tier the tree has its own user, PID and mount namespaces and sees an allow-list. In the cooperative
// tier it is only a process group.
package cell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/maiaos/maia/host/process"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// termGrace is how long a process group has between SIGTERM and SIGKILL.
const termGrace = 2 * time.Second

// Cell names a process tree. It can be stored, and used by a later Node.
type Cell struct {
	Tier op.Tier `json:"tier"`
	// First is the namespace's first process, or the group's leader.
	First process.Identity `json:"first"`
}

// Streams are the standard streams of the first program.
type Streams struct {
	In, Out, Err *os.File
	// Tethered has the kernel end a cell when this process ends.
	Tethered bool
}

// Start runs argv in a new process session. It shares the host's network.
func Start(tier op.Tier, spec sandbox.Spec, streams Streams, argv ...string) (Cell, error) {
	start := func(argv []string, extra ...*os.File) (pid int, err error) {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env, cmd.ExtraFiles = spec.Dir, append([]string{}, spec.Env...), extra
		cmd.Stdin, cmd.Stdout, cmd.Stderr = streams.In, streams.Out, streams.Err
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := cmd.Start(); err != nil {
			return 0, err
		}
		pid = cmd.Process.Pid
		go reap(pid)
		return pid, cmd.Process.Release()
	}
	var pid int
	var err error
	if tier == op.Cell {
		pid, err = startInNamespaces(spec, argv, start, streams.Tethered)
	} else {
		pid, err = start(argv)
	}
	if err != nil {
		return Cell{}, err
	}
	first, err := process.Open(pid)
	if err != nil {
		return Cell{}, err
	}
	defer first.Close()
	return Cell{tier, first.Identity}, nil
}

// reap collects a child. For as long as that runs, it holds one descriptor and no thread.
func reap(pid int) {
	if child, err := process.Open(pid); err == nil {
		_ = child.Wait(context.Background())
		child.Close()
	}
	_, _ = syscall.Wait4(pid, nil, 0, nil) // how it ended is in its log
}

// End ends the tree, and returns when the first process is gone.
// verified says that the kernel proves the rest gone too.
func (c Cell) End(ctx context.Context) (verified bool, err error) {
	first, err := process.Find(c.First)
	if errors.Is(err, process.ErrGone) {
		c.killLeaderlessGroup()
		return c.Tier == op.Cell, nil
	} else if err != nil {
		return false, err
	}
	defer first.Close()
	if c.Tier == op.Cooperative {
		_ = syscall.Kill(-first.PID, syscall.SIGTERM) // fails when the group is empty
		grace, cancel := context.WithTimeout(ctx, termGrace)
		defer cancel()
		_ = first.Wait(grace) // what is left is ended next
		_ = syscall.Kill(-first.PID, syscall.SIGKILL)
	}
	first.Kill()
	err = first.Wait(ctx)
	return c.Tier == op.Cell && err == nil, err
}

// killLeaderlessGroup ends what a dead leader left. A group's number is not given out again while it has members,
// so it is still ours when no process has that PID.
func (c Cell) killLeaderlessGroup() {
	if c.Tier == op.Cooperative && c.First.SameBoot() && errors.Is(syscall.Kill(c.First.PID, 0), syscall.ESRCH) {
		_ = syscall.Kill(-c.First.PID, syscall.SIGKILL) // fails when the group is empty
	}
}
