package sandbox

import (
	"os"
	"strings"
)

// Fix says what to change on a machine where no sandbox runs, or none runs inside another.
func Fix() string { return fixFor("/proc/sys") }

func fixFor(sysctls string) string {
	is := func(name, value string) bool {
		text, _ := os.ReadFile(sysctls + "/" + name) // most kernels have only some of these
		return strings.TrimSpace(string(text)) == value
	}
	switch {
	case is("kernel/unprivileged_userns_clone", "0"):
		return "allow user namespaces: `sudo sysctl kernel.unprivileged_userns_clone=1`, and keep that in /etc/sysctl.d"
	case is("user/max_user_namespaces", "0"):
		return "allow user namespaces: `sudo sysctl user.max_user_namespaces=15000`, and keep that in /etc/sysctl.d"
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor restricts user namespaces, as on Ubuntu 24.04. Write " +
			"`abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }` to /etc/apparmor.d/bwrap, and run " +
			"`sudo apparmor_parser -r /etc/apparmor.d/bwrap`. Ubuntu's own bwrap-userns-restrict profile lets no sandbox nest"
	}
	return "allow nested user namespaces; in a container, its seccomp and AppArmor profiles must permit them"
}
