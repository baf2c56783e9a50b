package pi

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/sdk/boxed"
	"github.com/maiaos/maia/sdk/sandbox"
	"github.com/maiaos/maia/sdk/tools"
	"github.com/maiaos/maia/sdk/wire"
)

// gatewayProvider is built in, so Pi knows the limits of Anthropic's models, and takes any other name as it is.
const gatewayProvider = "anthropic"

type settings struct {
	// CacheWarming would make paid requests between turns.
	CacheWarming    string `json:"cacheWarming"`
	DefaultProvider string `json:"defaultProvider,omitzero"`
	DefaultModel    string `json:"defaultModel,omitzero"`
	DefaultThinking string `json:"defaultThinkingLevel,omitzero"`
}

type provider struct {
	BaseURL string `json:"baseUrl"`
	APIKey  string `json:"apiKey"`
}

type toolServer struct {
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Seconds float64           `json:"timeout,omitzero"`
	// Exposure must be "direct" for the model to be offered the tools.
	Exposure string `json:"exposure"`
}

// configure gives Pi a new folder of settings at each start, so nothing that the model left there is loaded.
func configure(box *boxed.Box, own login) (boxed.Invocation, error) {
	launch := box.Launch
	instructions, err := box.WriteInstructions()
	arguments := []string{
		"--mode", "rpc", "--session-dir", box.State, "--session-id", launch.Session, "--append-system-prompt", instructions,
		"--offline", "--no-extensions", "--no-skills", "--no-prompt-templates", "--no-themes", "--no-context-files", "--no-approve",
	}
	own.defaults.CacheWarming = "off"
	err = errors.Join(err, writeJSON(box, "settings.json", own.defaults))
	for _, file := range own.mounts {
		err = errors.Join(err, os.Symlink(file.Path, filepath.Join(box.Scratch, filepath.Base(file.Path))))
	}
	if launch.Gateway != nil {
		providers := map[string]provider{gatewayProvider: {box.GatewayURL(), sandbox.PlaceholderKey}}
		err = errors.Join(err, writeJSON(box, modelsFile, map[string]map[string]provider{"providers": providers}))
	}
	if launch.Model != "" {
		arguments = append(arguments, "--model", launch.Model)
		if launch.Gateway != nil {
			arguments = append(arguments, "--provider", gatewayProvider)
		}
	}
	if launch.Effort != "" {
		arguments = append(arguments, "--thinking", strings.Replace(string(launch.Effort), "none", "off", 1))
	}
	if launch.ReadOnly { // the sandbox would refuse them anyway
		arguments = append(arguments, "--exclude-tools", "edit,write")
	}
	if servers := toolServers(box); len(servers) > 0 {
		err = errors.Join(err, writeJSON(box, "mcp.json", map[string]map[string]toolServer{"mcpServers": servers}))
		arguments = append(arguments, "--extension", "builtin:mcp")
	}
	return boxed.Invocation{Variables: []string{homeVariable + "=" + box.Scratch}, Arguments: arguments}, err
}

func toolServers(box *boxed.Box) map[string]toolServer {
	servers := map[string]toolServer{}
	for _, server := range box.Launch.ToolServers {
		argv := boxed.WithVariables(server.Variables, server.Argv) // in "env", Pi would expand $ and !
		servers[server.Name] = toolServer{Command: argv[0], Args: argv[1:], Exposure: "direct"}
	}
	if box.Tools != nil {
		servers[tools.ServerName] = toolServer{URL: box.ToolsURL(), Headers: box.Tools.Headers(), Seconds: tools.CallLimit.Seconds(), Exposure: "direct"}
	}
	return servers
}

func writeJSON[T any](box *boxed.Box, name string, content T) error {
	text, err := wire.Marshal(content)
	return errors.Join(err, os.WriteFile(filepath.Join(box.Scratch, name), text, 0o600))
}
