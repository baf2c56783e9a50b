package process

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

var bootID = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid") // without one, no boot counts as the same
	return id
})

func watchExit(pid int) (*os.File, error) {
	queue, err := unix.Kqueue()
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(queue, true) // a kqueue takes the flag, and then reports that it has no use for it
	exit := os.NewFile(uintptr(queue), "kqueue")
	watch := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}
	if _, err := unix.Kevent(queue, []unix.Kevent_t{watch}, nil, nil); err != nil {
		if errors.Is(err, unix.ESRCH) {
			err = ErrGone
		}
		return nil, errors.Join(err, exit.Close())
	}
	return exit, nil
}

func startTime(pid int) (int64, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, ErrGone
	}
	return info.Proc.P_starttime.Nano(), nil
}

// Kill sends SIGKILL, if the PID still belongs to this process.
func (p *Process) Kill() {
	if start, err := startTime(p.PID); err == nil && start == p.Start {
		_ = unix.Kill(p.PID, unix.SIGKILL) // Wait tells whether it ended
	}
}
