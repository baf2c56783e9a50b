package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/maiaos/maia/sdk/op"
)

// CanRemap reports whether a Mount may have a Source.
const CanRemap = true

const fix = "allow unprivileged user namespaces: `sudo sysctl kernel.unprivileged_userns_clone=1` on Debian; " +
	"on Ubuntu 24.04, `sudo apt install apparmor-profiles` and load its bwrap-userns-restrict profile"

var systemFolders = []string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"}

// innerUser is never root, who could unmount what hides the rest.
func innerUser() (uid, gid int) { return cmp.Or(os.Getuid(), 1000), cmp.Or(os.Getgid(), 1000) }

// SameOwners returns what makes an unconfined process see the owners of files as a confined one does.
// It is nil where the two agree already, which is for anyone but root.
func SameOwners() *syscall.SysProcAttr {
	if os.Getuid() != 0 {
		return nil
	}
	uid, gid := innerUser()
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: os.Getgid(), Size: 1}},
	}
}

func wrap(spec Spec) ([]string, error) { return Bubblewrap(spec, "--unshare-net", "--die-with-parent") }

// Bubblewrap returns the start of a command line that builds the spec's view in new namespaces.
// The network and the lifetime are left to flags. The caller appends the command.
func Bubblewrap(spec Spec, flags ...string) ([]string, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, op.Errorf(op.Unavailable, "bubblewrap is not installed, and Maia runs nothing unconfined").
			Next("install it: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`")
	}
	uid, gid := innerUser()
	argv := []string{
		program, "--unshare-user", "--uid", strconv.Itoa(uid), "--gid", strconv.Itoa(gid), "--cap-drop", "ALL",
		"--unshare-pid", "--unshare-ipc", "--new-session",
		"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/run",
	}
	for _, folder := range systemFolders {
		if target, err := os.Readlink(folder); err == nil {
			argv = append(argv, "--symlink", target, folder)
		} else {
			argv = append(argv, "--ro-bind-try", folder, folder)
		}
	}
	for _, mount := range spec.Mounts {
		flag := "--ro-bind"
		if mount.Writable {
			flag = "--bind"
		}
		if mount.Optional {
			flag += "-try"
		}
		argv = append(argv, flag, cmp.Or(mount.Source, mount.Path), mount.Path)
	}
	// A shell is the first process because it reaps orphans and exits with its command, which ends everything inside.
	// The first process of bwrap's own would wait for every straggler, and outlive its parent as a zombie.
	return slices.Concat(argv, []string{"--remount-ro", "/", "--chdir", spec.Dir, "--as-pid-1"}, flags,
		[]string{"--", "/bin/sh", "-c", `"$@"; exit`, "sandbox"}), nil
}
