package process

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without one, no boot counts as the same
	return strings.TrimSpace(string(id))
})

func watchExit(pid int) (*os.File, error) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	// The last two say that the number now belongs to a thread.
	if errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOENT) {
		return nil, ErrGone
	} else if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "pidfd"), nil
}

func startTime(pid int) (int64, error) {
	fields, err := StatFields(pid)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(fields[startField], 10, 64)
}

// Kill sends SIGKILL to this very process.
func (p *Process) Kill() {
	if raw, err := p.exit.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.PidfdSendSignal(int(fd), unix.SIGKILL, nil, 0) }) // Wait tells whether it ended
	}
}
