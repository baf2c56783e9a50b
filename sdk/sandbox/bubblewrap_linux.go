package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/maiaos/maia/sdk/op"
)

// CanRemap reports whether a Mount may have a Source.
const CanRemap = true

// CanIsolateNetwork reports whether commands get a loopback of their own, and whether OpenNetwork works.
const CanIsolateNetwork = true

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

// firstProcess is a shell because it reaps orphans and exits with its command, which ends everything inside.
// The first process of bwrap's own would wait for every straggler, and outlive its parent as a zombie.
var firstProcess = []string{"/bin/sh", "-c", `"$@"; exit`, "sandbox"}

// Bubblewrap returns the start of a command line that builds the spec's view in new namespaces.
// The network, the environment and the lifetime are left to flags. The caller appends the command.
func Bubblewrap(spec Spec, flags ...string) ([]string, error) {
	argv, err := view(spec)
	return slices.Concat(argv, flags, []string{"--"}, firstProcess), err
}

// confine returns the start of a command line that runs in the spec's view, with the doors as its only network.
func (b *Box) confine(spec Spec, doors []door) ([]string, error) {
	var helper []string
	if len(doors) > 0 {
		program, socket, err := b.awaitListeners(doors)
		if err != nil {
			return nil, err
		}
		spec.Mounts = append(slices.Clone(spec.Mounts), Mount{Path: helperInside, Source: program}, Mount{Path: socketInside, Source: socket})
		b.helper, helper = helperInside, helperArgv(helperInside, socketInside, doors)
	}
	argv, err := view(spec)
	// bwrap sets these itself, since a variable such as LD_PRELOAD must not act on it.
	argv = append(argv, "--unshare-net", "--die-with-parent", "--clearenv")
	for _, variable := range slices.Concat(spec.Env, b.Variables()) {
		name, value, _ := strings.Cut(variable, "=")
		argv = append(argv, "--setenv", name, value)
	}
	return slices.Concat(argv, []string{"--"}, helper, firstProcess), err
}

// isolate returns the start of a command line that changes the network, and no file but those of root.
func (b *Box) isolate(doors []door) ([]string, error) {
	argv, err := asInnerUser()
	if err != nil {
		return nil, err
	}
	program, socket, err := b.awaitListeners(doors)
	b.helper = program
	return slices.Concat(argv, []string{"--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"}, hideEtcSecrets(),
		[]string{"--"}, helperArgv(program, socket, doors)), err
}

func asInnerUser() ([]string, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, op.Errorf(op.Unavailable, "bubblewrap is not installed, and Maia runs nothing unconfined").
			Next("install it: `sudo apt install bubblewrap`, or `sudo dnf install bubblewrap`")
	}
	uid, gid := innerUser()
	return []string{program, "--unshare-user", "--uid", strconv.Itoa(uid), "--gid", strconv.Itoa(gid), "--cap-drop", "ALL"}, nil
}

func view(spec Spec) ([]string, error) {
	argv, err := asInnerUser()
	if err != nil {
		return nil, err
	}
	argv = slices.Concat(argv, procFlags(),
		[]string{"--unshare-pid", "--unshare-ipc", "--new-session", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/run"})
	for _, folder := range systemFolders {
		if target, err := os.Readlink(folder); err == nil {
			argv = append(argv, "--symlink", target, folder)
		} else {
			argv = append(argv, "--ro-bind-try", folder, folder)
		}
	}
	if spec.Survey == nil {
		spec.Survey = hideEtcSecrets
	}
	argv = slices.Concat(argv, asRoot(lockKernelSettings), spec.Survey())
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
	return append(argv, "--remount-ro", "/", "--chdir", spec.Dir, "--as-pid-1"), nil
}
