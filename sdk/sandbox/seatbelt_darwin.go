package sandbox

import (
	"fmt"
	"strings"
)

// CanRemap reports whether a Mount may have a Source.
const CanRemap = false

const fix = "run Maia outside any other sandbox, since Seatbelt does not nest"

const baseProfile = `(version 1)
(deny default)
(import "system.sb")
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal (target same-sandbox))
(allow file-read* (subpath "/usr") (subpath "/bin") (subpath "/sbin") (subpath "/System") (subpath "/private/etc")
  (subpath "/private/var/select") (subpath "/Library/Developer") (subpath "/Applications/Xcode.app") (subpath "/opt/homebrew"))
`

// wrap passes paths as parameters, so that no path is ever read as part of the profile.
func wrap(spec Spec) ([]string, error) {
	argv := []string{"/usr/bin/sandbox-exec"}
	var profile strings.Builder
	profile.WriteString(baseProfile)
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
