package sandbox

import (
	"fmt"
	"strings"
	"syscall"
)

// CanRemap reports whether a Mount may have a Source.
const CanRemap = false

const fix = "run Maia outside any other sandbox, since Seatbelt does not nest"

var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/System", "/private/etc", "/private/var/select",
	"/Library/Developer", "/Applications/Xcode.app", "/opt/homebrew",
}

const baseProfile = `(version 1)
(deny default)
(import "system.sb")
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal (target same-sandbox))
`

// SameOwners is nil, since Seatbelt does not change who owns a file.
func SameOwners() *syscall.SysProcAttr { return nil }

// wrap passes paths as parameters, so that no path is ever read as part of the profile.
func wrap(spec Spec) ([]string, error) {
	argv := []string{"/usr/bin/sandbox-exec"}
	var profile strings.Builder
	profile.WriteString(baseProfile)
	for _, folder := range systemFolders {
		fmt.Fprintf(&profile, "(allow file-read* (subpath %q))\n", folder)
	}
	for i, mount := range spec.Mounts {
		if mount.Source != "" {
			return nil, fmt.Errorf("seatbelt cannot show %s at another path", mount.Source)
		}
		write := "deny"
		if mount.Writable {
			write = "allow"
		}
		argv = append(argv, "-D", fmt.Sprintf("P%d=%s", i, mount.Path))
		fmt.Fprintf(&profile, "(allow file-read* (subpath (param \"P%d\")))\n(%s file-write* (subpath (param \"P%[1]d\")))\n", i, write)
	}
	return append(argv, "-p", profile.String(), "--"), nil
}
