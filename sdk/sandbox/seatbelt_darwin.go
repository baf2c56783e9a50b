package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
)

// CanRemap reports whether a Mount may have a Source.
const CanRemap = false

// CanIsolateNetwork reports whether commands get a loopback of their own, and whether OpenNetwork works.
const CanIsolateNetwork = false

// Fix says what to change on a machine where no sandbox runs.
func Fix() string { return "run Maia outside any other sandbox, since Seatbelt does not nest" }

func becomeCommand(string, string, []string) error { return errors.New("macOS needs no helper") }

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

// MustBorrowProc is false, since macOS has no /proc.
func MustBorrowProc() bool { return false }

// SameOwners is nil, since Seatbelt does not change who owns a file.
func SameOwners() *syscall.SysProcAttr { return nil }

// BeginSurvey has nothing to find here.
func BeginSurvey() Survey { return nil }

func (b *Box) isolate([]door) ([]string, error) {
	return nil, errors.New("macOS has no network namespaces")
}

// listen serves a door on the host's loopback, which is the only one there is.
func (b *Box) listen(d door) error {
	if host, _, _ := net.SplitHostPort(d.service); host == "localhost" || host == loopback {
		return nil // it is there already
	}
	if d.service == "" {
		*d.port = 0
	}
	listener, err := net.Listen("tcp", address(*d.port))
	if err != nil {
		return err
	}
	*d.port = int(netip.MustParseAddrPort(listener.Addr().String()).Port())
	go d.serveUntil(b.open, listener)
	return nil
}

// confine passes paths as parameters, so that no path is ever read as part of the profile.
// Seatbelt cannot tell a command's own ports from the host's, so it reaches the doors and listens on nothing.
func (b *Box) confine(spec Spec, doors []door) ([]string, error) {
	if b.toolsPort != 0 {
		program, err := os.Executable()
		if err != nil {
			return nil, err
		}
		b.helper, spec.Mounts = program, append(slices.Clone(spec.Mounts), Mount{Path: program})
	}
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
	for _, d := range doors {
		if err := b.listen(d); err != nil {
			return nil, err
		}
		fmt.Fprintf(&profile, "(allow network-outbound (remote tcp \"localhost:%d\"))\n", *d.port)
	}
	return slices.Concat(argv, []string{"-p", profile.String(), "--", "/usr/bin/env", "-i"}, spec.Env, b.Variables(),
		[]string{"/bin/sh", "-c", `cd "$0" && exec "$@"`, spec.Dir}), nil
}
