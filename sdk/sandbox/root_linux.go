package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// asRoot returns the flags for root alone, whose commands have no capabilities inside, but still own root's files.
func asRoot(flags func() []string) []string {
	if os.Getuid() != 0 {
		return nil
	}
	return flags()
}

func hideEtcSecrets() []string { return asRoot(func() []string { return hidePrivate("/etc") }) }

// BeginSurvey starts a Survey, for one Spec.
func BeginSurvey() Survey {
	survey := sync.OnceValue(hideEtcSecrets)
	go survey()
	return survey
}

// hidePrivate returns the flags that cover whatever in a folder is not for everyone to read.
func hidePrivate(folder string) (flags []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // the visitor returns no error
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // what root cannot list, its commands cannot either
		}
		switch info, err := entry.Info(); {
		case err != nil:
		case entry.IsDir() && info.Mode()&0o005 != 0o005:
			flags = append(flags, "--tmpfs", path, "--remount-ro", path)
			return fs.SkipDir
		case info.Mode()&0o004 == 0:
			flags = append(flags, "--ro-bind", os.DevNull, path)
		}
		return nil
	})
	return flags
}

// lockKernelSettings covers the parts of /proc that check for root's user ID, and for no capability.
func lockKernelSettings() (flags []string) {
	for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"} {
		flags = append(flags, "--ro-bind-try", path, path)
	}
	return flags
}

// MustBorrowProc reports whether the kernel would refuse a sandbox a new /proc, because part of the caller's is covered.
// That is so in a cell when the Node is root. In a borrowed /proc other processes show, but their environment, memory
// and files are closed to another user namespace.
func MustBorrowProc() bool {
	mounts, _ := os.ReadFile("/proc/self/mounts") // without it, bwrap says what is wrong
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); len(fields) > 1 && strings.HasPrefix(fields[1], "/proc/") && !alwaysEmpty(fields[1]) {
			return true
		}
	}
	return false
}

func procFlags() []string {
	if MustBorrowProc() {
		return []string{"--bind", "/proc", "/proc"}
	}
	return []string{"--proc", "/proc"}
}

// alwaysEmpty reports whether a mount there covers nothing.
func alwaysEmpty(path string) bool {
	return path == "/proc/sys/fs/binfmt_misc" || path == "/proc/fs/nfsd"
}
