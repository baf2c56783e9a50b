package scenario

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/maiaos/maia/host/durable"
	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/testkit/need"
)

func init() { commands["boot"] = boot }

// ownManager runs in namespaces of its own, where its control group is the root and the machine's /run is hidden.
const ownManager = `mount -t tmpfs tmpfs /run && mkdir -p /run/systemd/system && mount -t cgroup2 none /sys/fs/cgroup && exec /lib/systemd/systemd --user`

// boot starts a real systemd user manager that knows only the scenario's units. A second boot first ends all that the
// first one started, as a power cut would.
func boot(ts *testscript.TestScript, _ bool, _ []string) {
	user := ts.Getenv("HOME")
	units := filepath.Join(user, ".config", "systemd", "user")
	for _, target := range []string{"default", "basic", "shutdown"} {
		ts.Check(durable.WriteFile(filepath.Join(units, target+".target"), []byte("[Unit]\nAllowIsolate=yes\n")))
	}
	if earlier := ts.Getenv("CGROUP"); earlier != "" {
		ts.Check(endGroup(earlier))
	}
	group := newGroup(ts)
	defer group.Close()
	ts.Setenv("CGROUP", group.Name())
	ts.Setenv("XDG_RUNTIME_DIR", filepath.Join(user, "run"))
	ts.Check(os.MkdirAll(ts.Getenv("XDG_RUNTIME_DIR"), 0o700))
	notices, err := net.ListenPacket("unixgram", "@maia-"+rand.Text())
	ts.Check(err)
	defer notices.Close()

	manager := exec.Command("unshare", "--mount", "--cgroup", "sh", "-c", ownManager)
	manager.Env = []string{
		"PATH=" + rig.SystemPath, "HOME=" + user, "XDG_RUNTIME_DIR=" + ts.Getenv("XDG_RUNTIME_DIR"), "SYSTEMD_UNIT_PATH=" + units,
		"NOTIFY_SOCKET=" + notices.LocalAddr().String(),
	}
	manager.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(group.Fd())}
	ts.Check(manager.Start())
	ts.Defer(func() {
		_ = ts.Exec("maia", "node", "stop", "--now") // the scenario's own end checks that
		ts.Check(endGroup(group.Name()))
		_ = manager.Wait() // it was killed
	})
	ts.Check(notices.SetDeadline(time.Now().Add(patience)))
	for notice := make([]byte, 1<<10); !bytes.Contains(notice, []byte("READY=1")); {
		_, _, err := notices.ReadFrom(notice)
		ts.Check(err)
	}
}

// newGroup makes a control group below this process's own.
func newGroup(ts *testscript.TestScript) *os.File {
	_, own, _ := strings.Cut(ts.ReadFile("/proc/self/cgroup"), "0::")
	root := "/sys/fs/cgroup/unified"
	if _, err := os.Stat(root); err != nil {
		root = filepath.Dir(root)
	}
	path, err := os.MkdirTemp(filepath.Join(root, strings.TrimSpace(own)), "maia-test-")
	ts.Check(err)
	group, err := os.Open(path)
	ts.Check(err)
	return group
}

// endGroup kills what is in a control group, waits for the kernel to say that it is empty, and removes it.
func endGroup(path string) error {
	events, err := unix.Open(filepath.Join(path, "cgroup.events"), unix.O_RDONLY, 0)
	if err != nil {
		return nil // it was ended before
	}
	defer unix.Close(events)
	if err := os.WriteFile(filepath.Join(path, "cgroup.kill"), []byte("1"), 0); err != nil {
		return err
	}
	for state := make([]byte, 64); ; {
		if _, err := unix.Pread(events, state, 0); err != nil || bytes.Contains(state, []byte("populated 0")) {
			return cmp.Or(err, exec.Command("find", path, "-depth", "-type", "d", "-delete").Run())
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(events), Events: unix.POLLPRI}}, -1) // the next read tells
	}
}

// TestService runs the Node under a real systemd.
func TestService(t *testing.T) {
	need.Program(t, "systemctl")
	if _, own, unified := strings.Cut(contents([]string{"/proc/self/cgroup"})["/proc/self/cgroup"], "0::"); os.Getuid() != 0 || !unified ||
		unix.Access("/sys/fs/cgroup/unified"+strings.TrimSpace(own), unix.W_OK) != nil && unix.Access("/sys/fs/cgroup"+strings.TrimSpace(own)+"/cgroup.procs", unix.W_OK) != nil {
		t.Skip("a systemd of its own needs root, and a control group that it may write")
	}
	run(t, "service", binaries.Scripted)
}
