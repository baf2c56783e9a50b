package codex

import (
	"os/exec"
	"slices"

	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/sandbox"
)

const (
	gatewayProvider = "maia"
	keyVariable     = "MAIA_GATEWAY_KEY"

	never, onRequest = "never", "on-request"
	// person reviews approvals. Some accounts would otherwise have a model grant them.
	person = "user"
)

// command starts Codex, within the network when there is one.
func command(launch executor.Launch, network *sandbox.Box) *exec.Cmd {
	argv := []string{launch.AgentProgram, "app-server"}
	for _, setting := range slices.Concat(features(launch), confinement(launch, network), modelSettings(launch)) {
		argv = append(argv, "-c", setting)
	}
	env := slices.Clone(launch.Env)
	if network != nil {
		argv, env = network.Argv(argv...), append(slices.DeleteFunc(env, sandbox.IsProxyVariable), network.OwnVariables()...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = launch.Worktree, env
	cmd.Env = append(cmd.Env, homeVariable+"="+launch.VendorHome, "NO_COLOR=1", "CODEX_INTERNAL_APP_SERVER_REMOTE_CONTROL_DISABLED=1")
	if !launch.HostAuthority {
		cmd.Env = append(cmd.Env, "TMPDIR="+launch.Temp)
	}
	if launch.Gateway != nil && launch.Gateway.Key != "" {
		cmd.Env = append(cmd.Env, keyVariable+"="+launch.Gateway.Key)
	}
	return cmd
}

func features(launch executor.Launch) []string {
	settings := []string{"features.default_mode_request_user_input=true", "check_for_update_on_startup=false", "agents.enabled=false"}
	// These work outside a turn, or keep one from ending.
	off := []string{"multi_agent_v2", "goals", "sleep_tool"}
	// Only a login has a configuration of the user's own.
	if !launch.HostAuthority || launch.Gateway != nil {
		search := "disabled"
		if launch.WebSearch {
			search = "live"
		}
		settings = append(settings, "web_search="+tomlString(search), "analytics.enabled=false", "feedback.enabled=false",
			`otel.exporter="none"`, `otel.trace_exporter="none"`, `otel.metrics_exporter="none"`, "notify=[]", "skills.bundled.enabled=false",
			"mcp_optional_startup_grace_ms=0") // which means no limit but the server's own
		off = append(off,
			// These reach other hosts, or run programs outside the sandbox.
			"plugins", "apps", "hooks", "tool_suggest", "skill_mcp_dependency_install", "image_generation",
			"browser_use", "computer_use", "network_proxy", "api_key_model_discovery", "memories",
			// A snapshot costs a login shell at each start, and writes the environment to disk.
			"shell_snapshot")
	}
	for _, feature := range off {
		settings = append(settings, "features."+feature+"=false")
	}
	return settings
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
