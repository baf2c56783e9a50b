// Package sandbox runs a command that sees the system's folders and an allow-list, and nothing else.
//
// It uses bubblewrap on Linux and Seatbelt on macOS. There is no unconfined fallback.
// It also owns the ways out that such a command gets: the proxy for admitted hosts, the gateway that adds the key, and
// forwarded ports. Group tracks the processes of a command that is meant to run with no sandbox.
package sandbox

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
)

// Mount lets a command reach one file or folder. A later mount goes on top of an earlier one.
type Mount struct {
	Path string
	// Source is what appears at Path, when that is not Path itself. It needs CanRemap.
	Source   string
	Writable bool
	// Optional skips the mount when its source does not exist.
	Optional bool
}

// Spec is what a confined command can reach, besides its Exits.
type Spec struct {
	Mounts []Mount
	Dir    string
	// Env is the command's whole environment.
	Env []string
	// Survey may be left nil.
	Survey Survey
}

// Survey waits for the flags that hide root's secrets. Finding those takes a while, so BeginSurvey starts ahead of need.
type Survey func() []string

// Shows reports whether a command could reach path, which has its links resolved.
func (s Spec) Shows(path string) bool {
	within := func(folder string) bool { return Within(path, folder) }
	return slices.ContainsFunc(systemFolders, within) ||
		slices.ContainsFunc(s.Mounts, func(m Mount) bool { return within(cmp.Or(m.Source, m.Path)) })
}

// Command prepares argv to run confined, with no exits. It ends, with all its children, when the context or the
// caller does.
func Command(ctx context.Context, spec Spec, argv ...string) (*exec.Cmd, error) {
	box, err := Open(spec, Exits{})
	if err != nil {
		return nil, err
	}
	return box.Command(ctx, argv...), nil
}

// Check runs a command in an empty sandbox. Its error names the fix.
func Check(ctx context.Context) error {
	cmd, err := Command(ctx, Spec{Dir: "/", Env: []string{"PATH=/usr/bin:/bin"}}, "true")
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return op.Errorf(op.Unavailable, "this machine cannot run a sandbox: %s (%v)", strings.TrimSpace(string(output)), err).
			Next("%s", Fix())
	}
	return nil
}
