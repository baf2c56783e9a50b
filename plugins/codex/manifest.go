package codex

import (
	"runtime"
	"strings"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
)

// Manifest implements executor.Executor.
func (codex) Manifest() executor.Manifest {
	return executor.Manifest{
		Name:         "codex",
		Title:        title,
		Agent:        &executor.Agent{Command: "codex", Install: "npm install -g @openai/codex", Layouts: layouts(runtime.GOOS, runtime.GOARCH)},
		Conversation: []string{"sessions"},
		Capabilities: []op.Capability{
			op.CanResume, op.CanSteer, op.CanAsk, op.CanEscalate, op.CanSeeImages, op.CanSetEffort, op.CanReportUsage,
			op.CanUseMCP, op.CanSearchWeb, op.CanRunUnconfined,
		},
		Extras: []executor.Extra{
			{Glob: ".codex/config.toml", Table: "mcp_servers"},
			{Glob: "config.toml", InLogin: true, Table: "mcp_servers"},
			{Skill: true, Glob: ".agents/skills/*/SKILL.md"},
			{Skill: true, Glob: ".codex/skills/*/SKILL.md"},
			{Skill: true, Glob: "skills/*/SKILL.md", InLogin: true},
		},
		Login: &executor.Login{HomeVariable: homeVariable, HomeFolder: ".codex", Marker: loginFile, Command: "codex login"},
	}
}

// layouts lead to the native package. The program needs the helpers that lie beside it, and not the npm wrapper.
func layouts(goos, goarch string) []executor.Layout {
	npmCPU, rustCPU := "x64", "x86_64"
	if goarch == "arm64" {
		npmCPU, rustCPU = "arm64", "aarch64"
	}
	vendor := "vendor/" + rustCPU + "-unknown-linux-musl"
	if goos == "darwin" {
		vendor = "vendor/" + rustCPU + "-apple-darwin"
	}
	native := "@openai/codex-" + goos + "-" + npmCPU + "/" + vendor

	var found []executor.Layout
	for _, root := range []string{
		"..",                                 // the native program itself
		"../node_modules/NATIVE",             // npm, global: nested in the wrapper's package
		"../../../NATIVE",                    // npm, local, and Bun: beside the wrapper's package
		"../" + vendor,                       // within the wrapper's package
		"../.pnpm/node_modules/NATIVE",       // pnpm, local: its commands are scripts, not links
		"global/*/.pnpm/node_modules/NATIVE", // pnpm, global
		"../global/*/*/node_modules/.pnpm/node_modules/NATIVE", // pnpm 11, global
	} {
		found = append(found, executor.Layout{
			Root: strings.Replace(root, "NATIVE", native, 1), Program: "bin/codex", Metadata: "codex-package.json",
		})
	}
	return found
}
