package claude

import (
	"runtime"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Manifest implements executor.Executor.
func (claude) Manifest() executor.Manifest {
	return executor.Manifest{
		Name:  "claude",
		Title: title,
		Agent: &executor.Agent{
			Command: "claude", Install: "npm install -g @anthropic-ai/claude-code", Layouts: layouts(runtime.GOOS, runtime.GOARCH),
		},
		Conversation: []string{"projects"},
		Needs:        []string{"socat"},
		Capabilities: []op.Capability{
			op.CanResume, op.CanSteer, op.CanAsk, op.CanEscalate, op.CanSeeImages, op.CanSetEffort, op.CanReportUsage,
			op.CanPrice, op.CanUseMCP, op.CanSearchWeb, op.CanRunUnconfined,
		},
		Extras: []executor.Extra{
			{Glob: ".mcp.json", Table: "mcpServers"},
			{Skill: true, Glob: ".claude/skills/*/SKILL.md"},
			{Skill: true, Glob: "skills/*/SKILL.md", InLogin: true},
		},
		Login: &executor.Login{HomeVariable: homeVariable, HomeFolder: homeFolder, Marker: ".credentials.json", Command: loginCommand},
	}
}

// layouts lead from npm's wrapper to the native package. The native installer needs none: its one file is pinned alone.
func layouts(goos, goarch string) (found []executor.Layout) {
	cpu := "x64"
	if goarch == "arm64" {
		cpu = "arm64"
	}
	native := "@anthropic-ai/claude-code-" + goos + "-" + cpu
	for _, modules := range []string{
		"../node_modules/",             // npm, global: nested in the wrapper's package
		"../../../",                    // npm, local, and Bun: beside the wrapper's package
		"../.pnpm/node_modules/",       // pnpm, local
		"global/*/.pnpm/node_modules/", // pnpm, global
	} {
		// The star also finds the build for musl. The one for glibc sorts first.
		found = append(found, executor.Layout{Root: modules + native + "*", Program: "claude", Metadata: "package.json"})
	}
	return found
}
