package codex

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/sandbox"
)

func approvalPolicy(launch executor.Launch) string {
	if launch.ReadOnly {
		return never
	}
	return onRequest
}

// confinement leaves the commands' network open only where that is the Box's, and not the host's.
func confinement(launch executor.Launch, network *sandbox.Box) []string {
	// Codex would otherwise trust the repository, say so in config.toml, and run the servers and hooks that it names.
	trust := map[string]string{launch.Worktree: "untrusted"}
	if resolved, err := filepath.EvalSymlinks(launch.Worktree); err == nil {
		trust[resolved] = "untrusted"
	}
	settings := []string{
		"approval_policy=" + tomlString(approvalPolicy(launch)), "approvals_reviewer=" + tomlString(person),
		"projects=" + tomlTable(trust, func(level string) string { return "{trust_level=" + tomlString(level) + "}" }),
	}
	if launch.HostAuthority {
		return append(settings, "shell_environment_policy.set."+keyVariable+`=""`)
	}
	profile := profileName(launch)
	return append(settings,
		"default_permissions="+tomlString(profile),
		fmt.Sprintf("permissions.%s={filesystem=%s,network={enabled=%t}}", profile, tomlTable(fileAccess(launch), exactly), network != nil),
		// Codex's own environment holds the key, and the secret of its route.
		`shell_environment_policy.inherit="core"`,
		"shell_environment_policy.set="+tomlTable(commandVariables(launch, network), tomlString),
		// A login shell is slower, and /etc/profile would replace PATH.
		"allow_login_shell=false")
}

func fileAccess(launch executor.Launch) map[string]string {
	access := map[string]string{":minimal": "read", launch.AgentRoot: "read"}
	for _, mount := range launch.Mounts() {
		switch {
		case mount.Optional && absent(mount.Path):
		case mount.Writable:
			access[mount.Path] = "write"
		default:
			access[mount.Path] = "read"
		}
	}
	// Codex would run commands with no /proc at all, where Go and Rust cannot find their own files.
	if sandbox.MustBorrowProc() {
		access["/proc"] = "read"
	}
	// Unless a profile denies something, Codex runs whatever the user's rules allow with no sandbox at all.
	access[filepath.Join(launch.VendorHome, loginFile)] = "deny"
	return access
}

func commandVariables(launch executor.Launch, network *sandbox.Box) map[string]string {
	env := launch.CommandEnv()
	if network != nil {
		env = append(env, network.Variables()...)
	}
	variables := map[string]string{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	return variables
}

// exactly is a form of access that keeps Codex from reading the path as a glob.
func exactly(access string) string { return `{"."=` + tomlString(access) + "}" }

// profileName is the Session's own, since Codex would merge in a profile of the same name from config.toml.
func profileName(launch executor.Launch) string {
	digest := sha256.Sum256([]byte(launch.Session))
	return fmt.Sprintf("maia-%x", digest[:6])
}
