package executor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// Sandbox opens the view that the model's commands get: the worktree and the Grants, with the extra mounts on top.
// With withGateway they can also use the Launch's gateway and Tools, if it has them. The caller closes the Box.
func (l Launch) Sandbox(withGateway bool, extra ...sandbox.Mount) (*sandbox.Box, error) {
	spec := sandbox.Spec{Mounts: l.Mounts(), Dir: l.Worktree, Env: l.CommandEnv()}
	for _, private := range []string{l.VendorHome, l.Socket} {
		if private != "" && spec.Shows(private) {
			return nil, op.Errorf(op.Invalid, "a granted folder holds %s, which the model's commands must not see", private).
				Next("grant a narrower folder in .maia/config.jsonc")
		}
	}
	spec.Mounts = append(spec.Mounts, extra...)
	exits := l.Exits()
	if withGateway {
		exits.Tools = l.Tools
	}
	if withGateway && l.Gateway != nil {
		exits.Gateway = &sandbox.Gateway{URL: l.Gateway.URL, Key: l.Gateway.Key}
	}
	return sandbox.Open(spec, exits)
}

// Exits are the hosts and services that the model's commands may reach.
func (l Launch) Exits() sandbox.Exits {
	return sandbox.Exits{Hosts: l.Hosts, Services: l.Services, Upstream: l.Env}
}

// Mounts are the files that the model's commands may reach besides the system's, each after any folder that holds it.
func (l Launch) Mounts() (mounts []sandbox.Mount) {
	for _, path := range l.Readable {
		mounts = append(mounts, sandbox.Mount{Path: path, Optional: true})
	}
	for _, path := range l.Writable {
		mounts = append(mounts, sandbox.Mount{Path: path, Writable: true, Optional: true})
	}
	mounts = append(mounts, sandbox.Mount{Path: l.Temp, Writable: true}, sandbox.Mount{Path: l.Worktree, Writable: !l.ReadOnly},
		sandbox.Mount{Path: filepath.Join(l.Worktree, ".git"), Optional: true})
	slices.SortStableFunc(mounts, func(a, b sandbox.Mount) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	return mounts
}

// CommandEnv is the environment of the model's commands, each name once. The Node's own proxies are left out.
func (l Launch) CommandEnv() (env []string) {
	// Compilers and package managers fail without a home that they can write to.
	own := []string{"HOME=" + l.Temp, "TMPDIR=" + l.Temp}
	for _, variable := range slices.Concat(slices.DeleteFunc(slices.Clone(l.Env), sandbox.IsProxyVariable), own, l.Variables) {
		name, _, _ := strings.Cut(variable, "=")
		env = append(slices.DeleteFunc(env, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") }), variable)
	}
	return env
}

// Confined returns the command line that runs the server in the box, with its own variables.
func (s ToolServer) Confined(box *sandbox.Box) []string {
	return box.Argv(slices.Concat([]string{"/usr/bin/env"}, s.Variables, s.Argv)...)
}
