package codex

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/maiaos/maia/sdk/executor"
)

const (
	gatewayProvider = "maia"
	keyVariable     = "MAIA_GATEWAY_KEY"
	never           = "never"
)

// Command is how the executor starts Codex for a launch. A benchmark runs the same as its reference.
func Command(launch executor.Launch) *exec.Cmd {
	arguments := []string{"app-server"}
	for _, setting := range slices.Concat(switchedOff(), confinement(launch), modelSettings(launch)) {
		arguments = append(arguments, "-c", setting)
	}
	cmd := exec.Command(launch.AgentProgram, arguments...)
	cmd.Dir = launch.Worktree
	cmd.Env = append(slices.Clone(launch.Env),
		homeVariable+"="+launch.VendorHome, "TMPDIR="+launch.Temp, "NO_COLOR=1", "CODEX_INTERNAL_APP_SERVER_REMOTE_CONTROL_DISABLED=1")
	if launch.Gateway != nil && launch.Gateway.Key != "" {
		cmd.Env = append(cmd.Env, keyVariable+"="+launch.Gateway.Key)
	}
	return cmd
}

func switchedOff() []string {
	settings := []string{
		`web_search="disabled"`, "analytics.enabled=false", "feedback.enabled=false", "check_for_update_on_startup=false",
		`otel.exporter="none"`, `otel.trace_exporter="none"`, `otel.metrics_exporter="none"`,
		"notify=[]", "agents.enabled=false", "skills.bundled.enabled=false",
	}
	for _, feature := range []string{
		// These reach other hosts, or run programs outside the sandbox.
		"plugins", "apps", "hooks", "tool_suggest", "skill_mcp_dependency_install", "image_generation",
		"browser_use", "computer_use", "network_proxy", "api_key_model_discovery",
		// These work outside a turn, or keep one from ending.
		"multi_agent_v2", "goals", "sleep_tool", "memories", "default_mode_request_user_input",
		// A snapshot costs a login shell at each start, and writes the environment to disk.
		"shell_snapshot",
	} {
		settings = append(settings, "features."+feature+"=false")
	}
	return settings
}

func confinement(launch executor.Launch) []string {
	access := map[string]string{":minimal": "read", launch.AgentRoot: "read"}
	for _, path := range launch.Readable {
		access[path] = "read"
	}
	access[launch.Temp], access[launch.Worktree] = "write", "write"
	if launch.ReadOnly {
		access[launch.Worktree] = "read"
	}
	// Unless a profile denies something, Codex runs whatever the user's rules allow with no sandbox at all.
	access[filepath.Join(launch.VendorHome, loginFile)] = "deny"

	// Codex would otherwise trust the repository, say so in config.toml, and run the servers and hooks that it names.
	trust := map[string]string{launch.Worktree: "untrusted"}
	if resolved, err := filepath.EvalSymlinks(launch.Worktree); err == nil {
		trust[resolved] = "untrusted"
	}

	profile := profileName(launch)
	return []string{
		"approval_policy=" + tomlString(never),
		"default_permissions=" + tomlString(profile),
		fmt.Sprintf("permissions.%s={filesystem=%s,network={enabled=false}}", profile, tomlTable(access, exactly)),
		"projects=" + tomlTable(trust, func(level string) string { return "{trust_level=" + tomlString(level) + "}" }),
		`shell_environment_policy.inherit="core"`,
		// Compilers and package managers fail without a home that they can write their caches to.
		"shell_environment_policy.set=" + tomlTable(map[string]string{"HOME": launch.Temp, "TMPDIR": launch.Temp}, tomlString),
		// A login shell is slower, and /etc/profile would replace PATH.
		"allow_login_shell=false",
	}
}

// exactly is a form of access that keeps Codex from reading the path as a glob.
func exactly(access string) string { return `{"."=` + tomlString(access) + "}" }

// profileName is the Session's own, since Codex would merge in a profile of the same name from config.toml.
func profileName(launch executor.Launch) string {
	digest := sha256.Sum256([]byte(launch.Session))
	return fmt.Sprintf("maia-%x", digest[:6])
}

func modelSettings(launch executor.Launch) []string {
	var settings []string
	if launch.Model != "" {
		settings = append(settings, "model="+tomlString(launch.Model))
	}
	if launch.Effort != "" {
		settings = append(settings, "model_reasoning_effort="+tomlString(string(launch.Effort)))
	}
	if launch.Gateway == nil {
		return settings
	}
	provider := map[string]string{"name": "Maia gateway", "base_url": launch.Gateway.URL + "/v1", "wire_api": "responses"}
	if launch.Gateway.Key != "" {
		provider["env_key"] = keyVariable
	}
	return append(settings, "model_provider="+tomlString(gatewayProvider), "model_providers."+gatewayProvider+"="+tomlTable(provider, tomlString))
}
