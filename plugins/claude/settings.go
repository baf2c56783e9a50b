package claude

import (
	"os"
	"slices"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

// keepForever stops the clean-up of transcripts, which would ignore the period in the user's own settings.
const keepForever = 36500

type settings struct {
	Sandbox struct {
		Enabled           bool `json:"enabled"`
		FailIfUnavailable bool `json:"failIfUnavailable"`
		AllowUnsandboxed  bool `json:"allowUnsandboxedCommands"`
		BorrowProc        bool `json:"enableWeakerNestedSandbox"`
		Filesystem        struct {
			DenyRead   []string `json:"denyRead"`
			AllowRead  []string `json:"allowRead"`
			AllowWrite []string `json:"allowWrite"`
			DenyWrite  []string `json:"denyWrite"`
		} `json:"filesystem"`
		Network struct {
			HTTPProxyPort     int  `json:"httpProxyPort"`
			SOCKSProxyPort    int  `json:"socksProxyPort"`
			StrictAllowlist   bool `json:"strictAllowlist"`
			AllowLocalBinding bool `json:"allowLocalBinding"`
			AllowUnixSockets  bool `json:"allowAllUnixSockets"`
		} `json:"network"`
	} `json:"sandbox"`
	Permissions struct {
		Allow []string `json:"allow"`
		Deny  []string `json:"deny"`
	} `json:"permissions"`
	CleanupPeriodDays   int    `json:"cleanupPeriodDays"`
	CrossSessionInbound string `json:"crossSessionInbound"`
}

// newSettings gives the guard's folders to the sandbox, for commands, and to the permission rules, for file tools.
func newSettings(launch executor.Launch, g guard, bridge string, proxyPort int) settings {
	s := settings{CleanupPeriodDays: keepForever, CrossSessionInbound: "refuse"}
	box, files, network := &s.Sandbox, &s.Sandbox.Filesystem, &s.Sandbox.Network
	box.Enabled, box.FailIfUnavailable, box.AllowUnsandboxed = true, true, !launch.ReadOnly
	box.BorrowProc = launch.Tier == op.Cell && procIsCovered()
	// The HTTP proxy refuses SOCKS. With no port named for it, Claude Code would serve that itself.
	network.HTTPProxyPort, network.SOCKSProxyPort, network.StrictAllowlist, network.AllowLocalBinding = proxyPort, proxyPort, true, true
	// Test runners use them. In namespaces, a command can reach only the sockets that it can see.
	network.AllowUnixSockets = sandbox.CanIsolateNetwork

	files.DenyRead = []string{"/"}
	for _, area := range g.areas {
		if area.access == hidden {
			files.DenyRead = append(files.DenyRead, area.path)
			continue
		}
		files.AllowRead = append(files.AllowRead, area.path)
		s.Permissions.Allow = append(s.Permissions.Allow, rule("Read", area.path))
		switch {
		case area.access == writable:
			files.AllowWrite = append(files.AllowWrite, area.path)
			s.Permissions.Allow = append(s.Permissions.Allow, rule("Edit", area.path))
		case area.access == readable && !g.holdsWritable(area.path):
			// Claude Code would by itself let commands write the worktree and the repository's git data.
			files.DenyWrite = append(files.DenyWrite, area.path)
		}
	}
	// Commands find Claude Code's helpers, such as rg, in its own program.
	files.AllowRead = slices.Concat(files.AllowRead, systemFolders(), []string{launch.AgentRoot, bridge})
	// Edit looks at its file before any hook runs, and only a rule comes before that.
	for _, folder := range append([]string{launch.VendorHome}, launch.Secret...) {
		s.Permissions.Deny = append(s.Permissions.Deny, rule("Read", folder), rule("Edit", folder))
	}
	return s
}

// rule names a folder and all within it. Two slashes start an absolute path.
func rule(tool, folder string) string { return tool + "(/" + folder + "/**)" }

// procIsCovered is true in root's cell, where the kernel then refuses the sandbox a /proc of its own.
func procIsCovered() bool {
	mounts, _ := os.ReadFile("/proc/self/mounts") // without it, the stricter setting stays
	return strings.Contains(string(mounts), " /proc/")
}
